// The dense eigenproblem on the host, by our kernels or by LAPACK.
#pragma once

#include <span>

#include "core/range.hpp"
#include "core/small.hpp"

namespace eigenscape::detail {

/// Reads the lower triangle.
template <class W>
Eigensystem<W> eigensystem(Matrix<W> A);

/// Whether `eigensystem` runs at LAPACK's speed on large matrices.
bool has_lapack();
/// Whether `eigensystem` does, at this size.
bool uses_lapack(Index size);

/// Some pairs of a symmetric tridiagonal matrix, whose coupling j joins j and j + 1: those in these
/// places from the largest value or, `by_size`, the largest in magnitude. With `with_ends` they
/// start at the first place, stop short of the last, and are joined by the end of the spectrum that
/// they lack.
Eigensystem<double> tridiagonal_pairs(std::span<const double> diagonal,
                                      std::span<const double> couplings, Range places, bool by_size,
                                      bool with_ends);

/// Column j is (T − values[j])⁻¹ times that of X. A value may be an eigenvalue of T, to rounding.
template <class W>
Matrix<W> tridiagonal_solves(std::span<const double> diagonal, std::span<const double> couplings,
                             std::span<const double> values, Matrix<W> X);

}  // namespace eigenscape::detail
