// Sparse arrays in the host's memory: their entries, and what would send a kernel out of bounds.
#pragma once

#include <algorithm>

#include "backend/stored_matrix.hpp"
#include "core/text.hpp"

namespace eigenscape::detail {

template <class... Cause>
[[noreturn]] void refuse_arrays(Order order, const Cause&... cause) {
  refuse("the ", order == Order::row_major ? "CSR" : "CSC", " arrays are broken: ", cause...,
         ". Rebuild the matrix from its entries.");
}

/// No vector is this long, and sizes worked out from a longer side could overflow.
inline constexpr Index longest_side = Index{1} << 48;

inline void check_sides(Index rows, Index cols) {
  if (std::min(rows, cols) < 0 || std::max(rows, cols) > longest_side) {
    refuse("the matrix is ", rows, " x ", cols, ", but a side may be from 0 to ", longest_side,
           ". Check its shape.");
  }
}

template <class T, class I>
void check_offset_count(const SparseRef<T, I>& A) {
  check_sides(A.rows, A.cols);
  const Index lines = A.order == Order::row_major ? A.rows : A.cols;
  if (std::ssize(A.offsets) != lines + 1) {
    refuse_arrays(A.order, "a ", A.rows, " x ", A.cols, " matrix needs ", lines + 1,
                  " offsets (indptr), but there are ", A.offsets.size());
  }
}

template <class T, class I>
void check_offsets(const SparseRef<T, I>& A) {
  check_offset_count(A);
  if (A.offsets[0] < 0) {
    refuse_arrays(A.order, "the first offset (indptr) is ", A.offsets[0]);
  }
  if (const auto fall = std::ranges::is_sorted_until(A.offsets); fall != A.offsets.end()) {
    refuse_arrays(A.order, "the offsets (indptr) fall from ", fall[-1], " to ", *fall,
                  " at position ", fall - A.offsets.begin());
  }
  if (A.offsets.back() > std::min(std::ssize(A.indices), std::ssize(A.values))) {
    refuse_arrays(A.order, "the offsets (indptr) end at ", A.offsets.back(), ", but there are ",
                  A.indices.size(), " indices and ", A.values.size(), " values");
  }
}

/// Slow, so back ends call it only to name a fault that they have seen. The offsets must be sound.
template <class T, class I>
void check_indices(const SparseRef<T, I>& A) {
  const bool by_rows = A.order == Order::row_major;
  const Index length = by_rows ? A.cols : A.rows;
  for (Index p = A.offsets[0]; p < A.offsets.back(); ++p) {
    if (A.indices[p] < 0 || A.indices[p] >= length) {
      const Index line = std::ranges::upper_bound(A.offsets, p) - A.offsets.begin() - 1;
      refuse_arrays(A.order, by_rows ? "row " : "column ", line, " has the index ", A.indices[p],
                    ", outside 0 to ", length - 1);
    }
  }
}

template <class T, class I>
void visit_entries(const SparseRef<T, I>& A, const EntryVisitor<Wide<T>>& visitor) {
  const bool by_rows = A.order == Order::row_major;
  for (Index line = 0; line + 1 < std::ssize(A.offsets); ++line) {
    for (Index p = A.offsets[line]; p < A.offsets[line + 1]; ++p) {
      visitor(by_rows ? line : A.indices[p], by_rows ? A.indices[p] : line, A.values[p]);
    }
  }
}

}  // namespace eigenscape::detail
