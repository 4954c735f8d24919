// The public face of the maps.
#include "eigenscape/operator.hpp"

#include "backend/host.hpp"
#include "backend/sparse_arrays.hpp"
#include "comm/team.hpp"
#include "eigenscape/runtime.hpp"
#include "operators/adjoint_map.hpp"
#include "operators/callback_map.hpp"
#include "operators/distributed_map.hpp"
#include "operators/gram_map.hpp"
#include "operators/matrix_map.hpp"

namespace eigenscape {
namespace detail {
namespace {

void check_size(Index rows, Index cols) {
  if (rows < 1 || cols < 1) {
    refuse("the matrix is ", rows, " x ", cols, ". It needs at least one row and one column.");
  }
  check_sides(rows, cols);
}

/// Refuses processes whose parts of a matrix, or whose arithmetic, do not go together.
template <class T>
void require_one_matrix(const TeamPointer& team, std::string_view form, std::optional<Index> cols) {
  if (team) {
    const std::string type = text(is_complex<T> ? "complex" : "float", 8 * sizeof(T));
    team->require_same(setting("the call", "passing a matrix") +
                       setting("the matrix's form", form) + setting("the number type", type) +
                       setting("the number of columns", cols) +
                       setting("the processor's kernels", instruction_set()) +
                       setting("the use of LAPACK", has_lapack()));
  }
}

template <class T>
Space<T> rows_in(const BackendPointer<T>& backend, const TeamPointer& team, Index rows,
                 Index cols) {
  if (rows < 0) {
    check_size(rows, cols);
  }
  Space<T> range = spread_space(backend, team, rows);
  check_size(range.size, cols);
  return range;
}

template <class T, class Ref>
MapPointer<T> stored(Ref A, const Device& device, const TeamPointer& team = {}) {
  return jointly(team, [&] {
    constexpr bool is_dense = std::same_as<Ref, MatrixRef<T>>;
    require_one_matrix<T>(team, is_dense ? "dense" : "sparse", A.cols);
    const Space<T> range = rows_in(backend_of<T>(device), team, A.rows, A.cols);
    if constexpr (is_dense) {
      // The stride along a side of length one means nothing.
      if (A.rows <= 1) {
        A.row_stride = 1;
      } else if (A.cols <= 1) {
        A.col_stride = 1;
      } else if (A.row_stride != 1 && A.col_stride != 1) {
        refuse("the matrix has strides ", A.row_stride, " and ", A.col_stride,
               ". Copy it so that its rows or its columns are contiguous.");
      }
    }
    return distributed(matrix_map<T>(range.backend, A, range.first_row), range);
  });
}

template <class T>
void surround_products(Callback<T>& callback,
                       const std::function<void(const std::function<void()>&)>& run) {
  for (auto* product : {&callback.apply, &callback.apply_adjoint}) {
    if (*product) {
      *product = [run, given = *product](const Product<T>& request) {
        run([&] { given(request); });
      };
    }
  }
}

template <class T>
MapPointer<T> called(Callback<T> callback, const Device& device, const TeamPointer& team = {}) {
  const bool has_shares = team && callback.communicates;
  require_one_matrix<T>(team,
                        text(has_shares ? "a communicating operator" : "an operator",
                             callback.takes_blocks ? " on blocks" : " on single vectors"),
                        has_shares ? std::nullopt : std::optional(callback.cols));
  if (!callback.apply) {
    refuse("the callback has no product. Set its apply function.");
  }
  Cpu cpu;
  if (callback.has_own_threads && device.backends() == nullptr) {
    // Threads now start afresh after each product, which only long passes repay.
    cpu.work_per_thread = 4e5;
    surround_products(callback, run_with_own_threads);
  }
  const BackendPointer<T> backend = backend_of<T>(device, cpu);
  const Space<T> domain = spread_space(backend, has_shares ? team : nullptr, callback.cols);
  const Space<T> range = rows_in(backend, team, callback.rows, domain.size);
  if (!has_shares) {
    return distributed<T>(
        std::make_shared<CallbackMap<T>>(domain, range.own_part(), std::move(callback)), range);
  }
  if (callback.cols < 0 || (domain.size == range.size && callback.rows != callback.cols)) {
    refuse("the operator's share is ", callback.rows, " x ", callback.cols,
           ". That of a square operator must be square on every rank.");
  }
  surround_products(callback, [team](const std::function<void()>& call) { team->lend(call); });
  return std::make_shared<CallbackMap<T>>(domain, range, std::move(callback));
}

/// Whether some weights are positive and others negative. None at all are ones.
template <class T>
bool has_both_signs(const Space<T>& samples, std::span<const Real<T>> weights) {
  const Space<Real<T>> space{samples.backend->for_reals(), std::ssize(weights)};
  const auto gaps = space.upload(as_column(weights));
  const auto largest = space.largest_entries(gaps)[0];
  if (!is_finite(largest.value)) {
    refuse("weight ", samples.first_row + largest.row,
           " (from 0) is NaN or infinite. Weights must be finite.");
  }
  // Only a weight of the other sign lies further from the largest than zero does.
  const std::vector<Real<T>> peak(weights.size(), largest.value);
  space.backend->add_scaled(gaps, space.upload(as_column<Real<T>>(peak)), std::vector{-1.0},
                            std::vector{1.0});
  const bool has_both = std::abs(space.largest_entries(gaps)[0].value) > std::abs(largest.value);
  // Over several processes, any negative weight is taken for a mixture.
  return samples.team ? samples.team->any(has_both || largest.value < 0) : has_both;
}

}  // namespace
}  // namespace detail

template <Scalar T>
Operator<T>::Operator(MatrixRef<T> A, const Device& device) : map_(detail::stored<T>(A, device)) {}

template <Scalar T>
Operator<T>::Operator(SparseRef<T, std::int32_t> A, const Device& device)
    : map_(detail::stored<T>(A, device)) {}

template <Scalar T>
Operator<T>::Operator(SparseRef<T, std::int64_t> A, const Device& device)
    : map_(detail::stored<T>(A, device)) {}

template <Scalar T>
Operator<T>::Operator(Callback<T> callback, const Device& device)
    : map_(detail::called(std::move(callback), device)) {}

template <Scalar T>
Operator<T>::Operator(MatrixRef<T> rows, const Communicator& comm)
    : map_(detail::stored<T>(rows, {}, comm.team())) {}

template <Scalar T>
Operator<T>::Operator(SparseRef<T, std::int32_t> rows, const Communicator& comm)
    : map_(detail::stored<T>(rows, {}, comm.team())) {}

template <Scalar T>
Operator<T>::Operator(SparseRef<T, std::int64_t> rows, const Communicator& comm)
    : map_(detail::stored<T>(rows, {}, comm.team())) {}

template <Scalar T>
Operator<T>::Operator(Callback<T> rows, const Communicator& comm)
    : map_(detail::jointly(comm.team(),
                           [&] { return detail::called(std::move(rows), {}, comm.team()); })) {}

template <Scalar T>
Index Operator<T>::rows() const {
  return map_->range().size;
}

template <Scalar T>
Index Operator<T>::cols() const {
  return map_->domain().size;
}

template <Scalar T>
const detail::MapPointer<T>& Operator<T>::undivided_map() const {
  if (map_->domain().team) {
    detail::refuse(
        "only eigenpairs, svd, certify and pca take a matrix that is spread over ranks. Pass all "
        "of it, without a communicator.");
  }
  return map_;
}

template <Scalar T>
Matrix<T> Operator<T>::operator*(MatrixRef<T> X) const {
  const detail::Space<T>& domain = map_->domain();
  return detail::jointly(domain.team, [&] {
    if (domain.team) {
      domain.team->require_same(detail::setting("the call", "a product") +
                                detail::setting("the number of vectors", X.cols));
    }
    if (X.rows != cols() && X.rows != domain.local_rows) {
      detail::refuse("a ", rows(), " x ", cols(), " operator needs vectors of length ", cols(),
                     ", not ", X.rows, ".");
    }
    return X.cols == 0 ? Matrix<T>(map_->range().delivered_rows(), 0)
                       : map_->range().deliver(map_->apply_to(domain.upload(X)));
  });
}

template <Scalar T>
Operator<T> adjoint(const Operator<T>& A) {
  return Operator<T>(std::make_shared<detail::AdjointMap<T>>(A.map()));
}

template <Scalar T>
Operator<T> weighted_gram(const Operator<T>& A, std::span<const Real<T>> weights) {
  const detail::Space<T>& samples = A.map()->range();
  return detail::jointly(samples.team, [&] {
    const Index rows = samples.delivered_rows();
    if (!weights.empty() && std::ssize(weights) != rows) {
      detail::refuse("the matrix has ", rows, " rows but there are ", weights.size(),
                     " weights. Give one weight for each row.");
    }
    if (!weights.empty() && rows != samples.local_rows) {
      weights = weights.subspan(samples.first_row, samples.local_rows);
    }
    return Operator<T>(std::make_shared<detail::GramMap<T>>(
        A.map(), weights, detail::has_both_signs(samples, weights)));
  });
}

#define INSTANTIATE(T)                              \
  template class Operator<T>;                       \
  template Operator<T> adjoint(const Operator<T>&); \
  template Operator<T> weighted_gram(const Operator<T>&, std::span<const Real<T>>);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape
