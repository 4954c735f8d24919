#pragma once

#include "backend/host_memory.hpp"
#include "operators/function_map.hpp"
#include "operators/matrix_map.hpp"

namespace eigenscape::detail {

/// A stored copy of a Hermitian operator on one process, from a product for each column. It is
/// sparse if few entries are nonzero, and null if there are more than `most` of them.
/// `before_pass` is told the width of each pass, and may throw.
template <Scalar T>
MapPointer<T> formed_map(const LinearMap<T>& A, double most,
                         const std::function<void(Index)>& before_pass) {
  const Space<T>& space = A.domain();
  const Index n = space.size;
  const Tall<T> units = space.allocate(std::min<Index>(n, 16));
  const auto sparse = std::make_shared<SparseMatrix<T, std::int64_t>>();
  *sparse = {n, n, {0}};
  for (Index first = 0; first < n; first += units.cols) {
    const Index width = std::min(units.cols, n - first);
    before_pass(width);
    space.fill_identity(units, first);
    const Matrix<T> columns = space.download(A.apply_to(units.columns(0, width)));
    for (Index j = 0; j < width; ++j) {
      for (Index i = 0; i < n; ++i) {
        if (columns(i, j) != T{}) {
          sparse->indices.push_back(i);
          sparse->values.push_back(conjugate(columns(i, j)));
        }
      }
      sparse->offsets.push_back(std::ssize(sparse->values));
    }
    // A dense operator shows itself in its first columns, which may also be its only full ones.
    const auto done = static_cast<double>(std::min(n, first + width + n / 8));
    const auto entries = static_cast<double>(sparse->values.size());
    if (entries * static_cast<double>(n) > most * done) {
      return nullptr;
    }
    require_memory(3 * entries * (sizeof(T) + 8), "forming the operator", "Choose a smaller k.");
  }
  // Above this share of entries, dense kernels and dense factors are the faster.
  if (8 * std::ssize(sparse->values) < n * n) {
    return owning(as_hermitian(matrix_map<T>(space.backend, sparse->view())), sparse);
  }
  const auto dense = std::make_shared<Matrix<T>>(n, n);
  for (Index j = 0; j < n; ++j) {
    for (Index p = sparse->offsets[j]; p < sparse->offsets[j + 1]; ++p) {
      (*dense)(sparse->indices[p], j) = conjugate(sparse->values[p]);
    }
  }
  return owning(as_hermitian(matrix_map<T>(space.backend, std::as_const(*dense).view())), dense);
}

}  // namespace eigenscape::detail
