// Optional: lets Eigen's dense and sparse matrices, maps and blocks be passed without a copy.
#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>

#include "eigenscape/eigenscape.hpp"

namespace eigenscape {

/// A view of an Eigen matrix, for `start` and for `certify`.
template <class M>
[[nodiscard]] MatrixRef<typename M::Scalar> view(const Eigen::DenseBase<M>& matrix) {
  static_assert((M::Flags & Eigen::DirectAccessBit) != 0, "store the expression in a matrix first");
  const M& A = matrix.derived();
  return {A.data(), A.rows(), A.cols(), A.rowStride(), A.colStride()};
}

/// A view of a result as an Eigen matrix.
template <Scalar T>
[[nodiscard]] auto as_eigen(const Matrix<T>& A) {
  using Dense = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  return Eigen::Map<const Dense>(A.data(), A.rows(), A.cols());
}

template <class M>
requires std::derived_from<M, Eigen::DenseBase<M>>
struct Adapter<M> {
  static auto wrap(const M& A) { return Operator<typename M::Scalar>(view(A)); }
};

template <class M>
requires std::derived_from<M, Eigen::SparseCompressedBase<M>>
struct Adapter<M> {
  static auto wrap(const M& A) {
    if (!A.isCompressed()) {
      throw InvalidArgument("the sparse matrix has gaps in its arrays. Call makeCompressed().");
    }
    const auto lines = static_cast<std::size_t>(A.outerSize());
    const auto entries = static_cast<std::size_t>(A.outerIndexPtr()[lines]);
    return Operator<typename M::Scalar>(SparseRef<typename M::Scalar, typename M::StorageIndex>{
        .rows = A.rows(),
        .cols = A.cols(),
        .offsets = {A.outerIndexPtr(), lines + 1},
        .indices = {A.innerIndexPtr(), entries},
        .values = {A.valuePtr(), entries},
        .order = M::IsRowMajor ? Order::row_major : Order::column_major});
  }
};

}  // namespace eigenscape
