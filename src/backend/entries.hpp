// Reading a stored matrix's entries at the speed of memory, and making a sparse one from entries.
#pragma once

#include <numeric>
#include <tuple>

#include "backend/cpu/cpu.hpp"
#include "backend/stored_matrix.hpp"

namespace eigenscape::detail {

/// Calls visit(i, j, value) for one of `parts` shares of the entries, in the order of memory.
template <Scalar T, class Visit>
void for_each_entry(const StoredMatrix<T>& A, Visit visit, int part = 0, int parts = 1) {
  const auto sweep = [&]<class Arrays>(const Arrays& X) {
    if constexpr (std::same_as<Arrays, std::monostate>) {
      if (part == 0) {
        A.visit([&](Index i, Index j, Wide<T> value) { visit(i, j, static_cast<T>(value)); });
      }
    } else if constexpr (std::same_as<Arrays, MatrixRef<T>>) {
      const Range rows = share(X.rows, part, parts);
      if (X.row_stride == 1) {
        for (Index j = 0; j < X.cols; ++j) {
          for (Index i = rows.first; i < rows.last; ++i) {
            visit(i, j, X.data[i + j * X.col_stride]);
          }
        }
        return;
      }
      for (Index i = rows.first; i < rows.last; ++i) {
        for (Index j = 0; j < X.cols; ++j) {
          visit(i, j, X.data[i * X.row_stride + j]);
        }
      }
    } else {
      const bool by_rows = X.order == Order::row_major;
      const Range lines = share(std::ssize(X.offsets) - 1, part, parts);
      for (Index line = lines.first; line < lines.last; ++line) {
        for (Index p = X.offsets[line], end = X.offsets[line + 1]; p < end; ++p) {
          visit(by_rows ? line : X.indices[p], by_rows ? X.indices[p] : line, X.values[p]);
        }
      }
    }
  };
  std::visit(sweep, A.on_host());
}

/// CSR with sorted rows and no repeats. `source(add)` calls add(i, j, value) for each entry, and is
/// itself called twice. `merge` joins the values of a repeat.
template <Scalar T, SparseIndex I, class Source, class Merge = std::plus<T>>
SparseMatrix<T, I> compress(Index rows, Index cols, Source source, Merge merge = {}) {
  std::vector<Index> ends(rows + 1);
  source([&](Index i, Index /*j*/, T /*value*/) { ++ends[i + 1]; });
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  SparseMatrix<T, I> A{rows, cols, {0}, std::vector<I>(ends.back()), std::vector<T>(ends.back())};
  source([&](Index i, Index j, T value) {
    A.indices[ends[i]] = static_cast<I>(j);
    A.values[ends[i]++] = value;
  });
  std::vector<std::pair<I, T>> row;
  const auto key = [](const std::pair<I, T>& entry) {
    return std::tuple(entry.first, std::real(entry.second), std::imag(entry.second));
  };
  Index kept = 0;
  for (Index i = 0, p = 0; i < rows; ++i) {
    for (row.clear(); p < ends[i]; ++p) {
      row.emplace_back(A.indices[p], A.values[p]);
    }
    if (!std::ranges::is_sorted(row, {}, key)) {
      std::ranges::sort(row, {}, key);
    }
    for (const auto& [j, value] : row) {
      if (kept > A.offsets.back() && A.indices[kept - 1] == j) {
        A.values[kept - 1] = merge(A.values[kept - 1], value);
      } else {
        A.indices[kept] = j;
        A.values[kept++] = value;
      }
    }
    A.offsets.push_back(static_cast<I>(kept));
  }
  A.indices.resize(kept);
  A.values.resize(kept);
  return A;
}

}  // namespace eigenscape::detail
