#pragma once

#include "backend/cpu/cpu.hpp"
#include "backend/stored_matrix.hpp"

namespace eigenscape::detail {

/// The entries then cost far more than packing a block, so wide blocks pay.
template <class T, class I>
bool has_long_lines(const SparseRef<T, I>& A) {
  return A.offsets.back() - A.offsets.front() > 64 * std::ssize(A.offsets);
}

/// `plain`, or where that pays a form of it whose rectangular products take 16 vectors at once. It
/// sums short stretches in single precision, so that a row of the block is one cache line.
StoredPointer<float> with_single_sums(StoredPointer<float> plain, SparseRef<float> A, Cpu cpu);

}  // namespace eigenscape::detail
