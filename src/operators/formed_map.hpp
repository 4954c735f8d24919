#pragma once

#include "core/host_memory.hpp"
#include "operators/function_map.hpp"
#include "operators/matrix_map.hpp"

namespace eigenscape::detail {

/// A dense operator of up to this size is formed, where its entries show more than its products.
inline constexpr double largest_dense_form = 4000;

/// A stored copy of an operator on one process, from a product for each column. It is sparse if few
/// entries are nonzero. Null if more than `most` are, or if `may_pass` refuses a pass of that
/// width.
template <Scalar T>
MapPointer<T> formed_map(const LinearMap<T>& A, double most,
                         const std::function<bool(Index)>& may_pass) {
  const Index m = A.range().size;
  const Index n = A.domain().size;
  const Tall<T> units = A.domain().allocate(std::min<Index>(n, 16));
  const auto columns = std::make_shared<SparseMatrix<T, std::int64_t>>();
  *columns = {n, m, {0}};
  for (Index first = 0; first < n; first += units.cols) {
    const Index width = std::min(units.cols, n - first);
    if (!may_pass(width)) {
      return nullptr;
    }
    A.domain().fill_identity(units, first);
    const Matrix<T> images = A.range().download(A.apply_to(units.columns(0, width)));
    for (Index j = 0; j < width; ++j) {
      for (Index i = 0; i < m; ++i) {
        if (images(i, j) != T{}) {
          columns->indices.push_back(i);
          columns->values.push_back(images(i, j));
        }
      }
      columns->offsets.push_back(std::ssize(columns->values));
    }
    // A dense operator shows itself early, but the first columns may also be the only full ones.
    const Index done = std::min(n, first + width + n / 8);
    const auto entries = static_cast<double>(columns->values.size());
    if (entries * static_cast<double>(n) > most * static_cast<double>(done)) {
      return nullptr;
    }
    require_memory(3 * entries * (sizeof(T) + 8), "forming the operator", "Choose a smaller k.");
  }
  const BackendPointer<T>& backend = A.domain().backend;
  // Above this share of entries, dense kernels and dense factors are the faster.
  if (8 * std::ssize(columns->values) < m * n) {
    const SparseRef<T, std::int64_t> view{
        m, n, columns->offsets, columns->indices, columns->values, Order::column_major};
    return owning(matrix_map<T>(backend, view), columns);
  }
  const auto dense = std::make_shared<Matrix<T>>(m, n);
  for (Index j = 0; j < n; ++j) {
    for (Index p = columns->offsets[j]; p < columns->offsets[j + 1]; ++p) {
      (*dense)(columns->indices[p], j) = columns->values[p];
    }
  }
  return owning(matrix_map<T>(backend, std::as_const(*dense).view()), dense);
}

}  // namespace eigenscape::detail
