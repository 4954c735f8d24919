#pragma once

#include "backend/cuda/gpu.hpp"
#include "backend/stored_matrix.hpp"

namespace eigenscape::detail::gpu {

using GpuPointer = std::shared_ptr<const Gpu>;

/// Roughly, of a precise product against a plain one.
inline constexpr double precise_slowdown = 4;

/// Whether cuBLAS and transfers can take the block as a column-major one.
template <class T>
bool has_plain_columns(View<T> X) {
  return (X.row_stride == 1 || X.rows == 1) && (X.col_stride >= X.rows || X.cols == 1);
}

/// A is in the GPU's memory.
template <Scalar T>
StoredPointer<T> store_dense(GpuPointer gpu, Tall<const T> A);

template <Scalar T, SparseIndex I>
StoredPointer<T> store_sparse(GpuPointer gpu, SparseRef<T, I> A);

}  // namespace eigenscape::detail::gpu
