// What cuBLAS, cuSOLVER and cuSPARSE do for us. Blocks are column-major.
#pragma once

#include "backend/cuda/kernels.hpp"

namespace eigenscape::detail::gpu {

enum class Form { plain, transposed, adjoint };

/// Y ← AX, or Y + AX. Y must not overlap them.
template <Scalar T>
void multiply_into(const Gpu& gpu, Block<T> Y, ConstBlock<T> A, ConstBlock<T> X, bool adds);

/// A form of A times X. Long sums are left in several terms.
template <Scalar T>
Terms<T> multiply_to_terms(const Gpu& gpu, Form form, ConstBlock<T> A, ConstBlock<T> X);

/// Reads the lower triangle. Returns nothing if cuSOLVER fails to converge.
template <class W>
std::optional<Eigensystem<W>> solve_dense(const Gpu& gpu, const Matrix<W>& A);

/// @throws InvalidArgument if it needs more than 32-bit indices.
template <Scalar T, SparseIndex I>
SparseRows<T, std::int32_t> transpose_rows(const Gpu& gpu, const SparseRows<T, I>& A);

}  // namespace eigenscape::detail::gpu
