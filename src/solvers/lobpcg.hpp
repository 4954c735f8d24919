#pragma once

#include "solvers/solver.hpp"

namespace eigenscape::detail {

/// The block holds spares beyond the k wanted, so that a small gap after those does not slow it.
inline Index lobpcg_width(Index k) {
  constexpr Index least_spares = 2;
  constexpr Index pairs_per_spare = 5;  // Each spare costs a product in every step.
  return k + std::max(least_spares, k / pairs_per_spare);
}

/// Whether the space holds the three blocks of the basis.
inline bool lobpcg_fits(Index size, Index width) { return 3 * width <= size; }

/// Knyazev's locally optimal block preconditioned conjugate gradients, on an orthonormal basis
/// (Hetmaniuk and Lehoucq 2006). The preconditioner may be null.
template <Scalar T>
SolverPointer<T> lobpcg(Problem<T>& problem, Index width, MapPointer<T> preconditioner);

}  // namespace eigenscape::detail
