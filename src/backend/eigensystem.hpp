// The dense eigenproblem on the host, by our kernels or by LAPACK.
#pragma once

#include "core/small.hpp"

namespace eigenscape::detail {

/// Reads the lower triangle.
template <class W>
Eigensystem<W> eigensystem(Matrix<W> A);

/// Whether `eigensystem` runs at LAPACK's speed on large matrices.
bool has_lapack();
/// Whether `eigensystem` does, at this size.
bool uses_lapack(Index size);

}  // namespace eigenscape::detail
