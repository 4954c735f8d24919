#pragma once

#include "backend/cpu/cpu.hpp"
#include "backend/text.hpp"
#include "eigenscape/sparse.hpp"

namespace eigenscape::detail {

/// Refuses arrays that would send a kernel out of bounds.
template <class T, class I>
void check_arrays(const SparseRef<T, I>& A, const Cpu& cpu) {
  const bool by_rows = A.order == Order::row_major;
  const Index lines = by_rows ? A.rows : A.cols;
  const Index length = by_rows ? A.cols : A.rows;
  const auto broken = [&](const auto&... cause) {
    refuse("the ", by_rows ? "CSR" : "CSC", " arrays are broken: ", cause...,
           ". Rebuild the matrix from its entries.");
  };
  if (lines < 0 || length < 0 || std::ssize(A.offsets) != lines + 1) {
    broken("a ", A.rows, " x ", A.cols, " matrix needs ", lines + 1,
           " offsets (indptr), but there are ", A.offsets.size());
  }
  if (A.offsets[0] < 0) {
    broken("the first offset (indptr) is ", A.offsets[0]);
  }
  if (const auto fall = std::ranges::is_sorted_until(A.offsets); fall != A.offsets.end()) {
    broken("the offsets (indptr) fall from ", fall[-1], " to ", *fall, " at position ",
           fall - A.offsets.begin());
  }
  if (A.offsets.back() > std::min(std::ssize(A.indices), std::ssize(A.values))) {
    broken("the offsets (indptr) end at ", A.offsets.back(), ", but there are ", A.indices.size(),
           " indices and ", A.values.size(), " values");
  }

  const auto used = A.indices.subspan(A.offsets[0], A.offsets.back() - A.offsets[0]);
  const auto highest = static_cast<I>(std::min<Index>(length - 1, std::numeric_limits<I>::max()));
  const auto is_outside = [highest](I index) { return (index < 0) | (index > highest); };
  const int parts = cpu.parts_for(std::ssize(used));
  std::vector<int> faults(parts);
  run_parts(parts, [&](int part) {
    const Range range = share(std::ssize(used), part, parts);
    int found = 0;
    for (Index p = range.first; p < range.last; ++p) {
      found |= is_outside(used[p]);
    }
    faults[part] = found;
  });
  if (std::ranges::max(faults) != 0) {
    const Index p = std::ranges::find_if(used, is_outside) - used.begin() + A.offsets[0];
    const Index line = std::ranges::upper_bound(A.offsets, p) - A.offsets.begin() - 1;
    broken(by_rows ? "row " : "column ", line, " has the index ", A.indices[p], ", outside 0 to ",
           length - 1);
  }
}

}  // namespace eigenscape::detail
