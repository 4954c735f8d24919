#pragma once

#include "solvers/solver.hpp"

namespace eigenscape::detail {

/// The block holds a fifth more than the k wanted, and at least two more, so that a small gap after
/// those does not slow it.
inline Index lobpcg_width(Index k) { return k + std::max<Index>(2, k / 5); }

/// Whether the space holds the three blocks of the basis.
inline bool lobpcg_fits(Index size, Index width) { return 3 * width <= size; }

/// Knyazev's locally optimal block preconditioned conjugate gradients, on an orthonormal basis
/// (Hetmaniuk and Lehoucq 2006). The preconditioner may be null.
template <Scalar T>
SolverPointer<T> lobpcg(Problem<T>& problem, Index width, MapPointer<T> preconditioner);

}  // namespace eigenscape::detail
