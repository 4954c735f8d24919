// The public face of the maps.
#include "eigenscape/operator.hpp"

#include "backend/cpu/cpu_backend.hpp"
#include "operators/callback_map.hpp"
#include "operators/gram_map.hpp"
#include "operators/matrix_map.hpp"

namespace eigenscape {
namespace {

using detail::refuse;

void check_size(Index rows, Index cols) {
  if (rows < 1 || cols < 1) {
    refuse("the matrix is ", rows, " x ", cols, ". It needs at least one row and one column.");
  }
}

template <class T, class Ref>
detail::MapPointer<T> stored(Ref A, const Device& device) {
  check_size(A.rows, A.cols);
  return detail::matrix_map<T>(detail::backend_of<T>(device), A);
}

template <class T>
MatrixRef<T> with_unit_stride(MatrixRef<T> A) {
  // The stride along a side of length one means nothing.
  if (A.rows <= 1) {
    A.row_stride = 1;
  } else if (A.cols <= 1) {
    A.col_stride = 1;
  } else if (A.row_stride != 1 && A.col_stride != 1) {
    refuse("the matrix has strides ", A.row_stride, " and ", A.col_stride,
           ". Copy it so that its rows or its columns are contiguous.");
  }
  return A;
}

}  // namespace

template <Scalar T>
Operator<T>::Operator(MatrixRef<T> A, const Device& device)
    : map_(stored<T>(with_unit_stride(A), device)) {}

template <Scalar T>
Operator<T>::Operator(SparseRef<T, std::int32_t> A, const Device& device)
    : map_(stored<T>(A, device)) {}

template <Scalar T>
Operator<T>::Operator(SparseRef<T, std::int64_t> A, const Device& device)
    : map_(stored<T>(A, device)) {}

template <Scalar T>
Operator<T>::Operator(Callback<T> callback, const Device& device) {
  if (!callback.apply) {
    refuse("the callback has no product. Set its apply function.");
  }
  const Index rows = callback.rows;
  const Index cols = callback.cols;
  check_size(rows, cols);
  detail::Cpu cpu;
  if (callback.has_own_threads && device.backends() == nullptr) {
    // Threads now start afresh after each product, which only long passes repay.
    cpu.work_per_thread = 4e5;
    for (auto* product : {&callback.apply, &callback.apply_adjoint}) {
      if (*product) {
        *product = [given = *product](const Product<T>& request) {
          detail::run_with_own_threads([&] { given(request); });
        };
      }
    }
  }
  const auto backend = detail::backend_of<T>(device, cpu);
  map_ = std::make_shared<detail::CallbackMap<T>>(
      detail::Space<T>{backend, cols}, detail::Space<T>{backend, rows}, std::move(callback));
}

template <Scalar T>
Index Operator<T>::rows() const {
  return map_->range().size;
}

template <Scalar T>
Index Operator<T>::cols() const {
  return map_->domain().size;
}

template <Scalar T>
Matrix<T> Operator<T>::operator*(MatrixRef<T> X) const {
  if (X.rows != cols()) {
    refuse("a ", rows(), " x ", cols(), " operator needs vectors of length ", cols(), ", not ",
           X.rows, ".");
  }
  if (X.cols == 0) {
    return Matrix<T>(rows(), 0);
  }
  return map_->range().download(map_->apply_to(map_->domain().upload(X)));
}

template <Scalar T>
Operator<T> weighted_gram(const Operator<T>& A, std::span<const Real<T>> weights) {
  if (!weights.empty() && std::ssize(weights) != A.rows()) {
    refuse("the matrix has ", A.rows(), " rows but there are ", weights.size(),
           " weights. Give one weight for each row.");
  }
  const detail::Space<Real<T>> space{A.map()->backend().for_reals(), std::ssize(weights)};
  const auto gaps = space.upload(detail::as_column(weights));
  const auto largest = space.largest_entries(gaps)[0];
  if (!detail::is_finite(largest.value)) {
    refuse("weight ", largest.row, " (from 0) is NaN or infinite. Weights must be finite.");
  }
  // Only a weight of the other sign lies further from the largest than zero does.
  const std::vector<Real<T>> peak(weights.size(), largest.value);
  space.backend->add_scaled(gaps, space.upload(detail::as_column<Real<T>>(peak)), std::vector{-1.0},
                            std::vector{1.0});
  const bool may_cancel = std::abs(space.largest_entries(gaps)[0].value) > std::abs(largest.value);
  return Operator<T>(std::make_shared<detail::GramMap<T>>(A.map(), weights, may_cancel));
}

#define INSTANTIATE(T)        \
  template class Operator<T>; \
  template Operator<T> weighted_gram(const Operator<T>&, std::span<const Real<T>>);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape
