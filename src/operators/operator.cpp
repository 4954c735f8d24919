// The public face of the maps, on the CPU back end.
#include "eigenscape/operator.hpp"

#include "backend/cpu/cpu_backend.hpp"
#include "operators/callback_map.hpp"
#include "operators/gram_map.hpp"
#include "operators/matrix_map.hpp"

namespace eigenscape {
namespace {

using detail::refuse;

template <class Map, class T, class Source>
detail::MapPointer<T> on_cpu(Index rows, Index cols, Source source, detail::Cpu cpu = {}) {
  if (rows < 1 || cols < 1) {
    refuse("the matrix is ", rows, " x ", cols, ". It needs at least one row and one column.");
  }
  const auto backend = detail::cpu_backend<T>(cpu);
  return std::make_shared<Map>(detail::Space<T>{backend, cols}, detail::Space<T>{backend, rows},
                               std::move(source));
}

template <class T, class Ref>
detail::MapPointer<T> stored(Ref A) {
  return on_cpu<detail::MatrixMap<T>, T>(A.rows, A.cols, detail::cpu_matrix<T>(A));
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
Operator<T>::Operator(MatrixRef<T> A) : map_(stored<T>(with_unit_stride(A))) {}

template <Scalar T>
Operator<T>::Operator(SparseRef<T, std::int32_t> A) : map_(stored<T>(A)) {}

template <Scalar T>
Operator<T>::Operator(SparseRef<T, std::int64_t> A) : map_(stored<T>(A)) {}

template <Scalar T>
Operator<T>::Operator(Callback<T> callback) {
  if (!callback.apply) {
    refuse("the callback has no product. Set its apply function.");
  }
  const Index rows = callback.rows;
  const Index cols = callback.cols;
  detail::Cpu cpu;
  if (callback.has_own_threads) {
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
  map_ = on_cpu<detail::CallbackMap<T>, T>(rows, cols, std::move(callback), cpu);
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
  const auto fault = std::ranges::find_if_not(weights, detail::is_finite<Real<T>>);
  if (fault != weights.end()) {
    refuse("weight ", fault - weights.begin(),
           " (from 0) is NaN or infinite. Weights must be finite.");
  }
  return Operator<T>(std::make_shared<detail::GramMap<T>>(A.map(), weights));
}

#define INSTANTIATE(T)        \
  template class Operator<T>; \
  template Operator<T> weighted_gram(const Operator<T>&, std::span<const Real<T>>);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape
