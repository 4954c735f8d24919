#pragma once

#include "solvers/ritz_pairs.hpp"

namespace eigenscape::detail {

template <Scalar T>
struct LobpcgRound {
  const LinearMap<T>* preconditioner;  ///< May be null.
  double margin;          ///< Residuals are driven to this fraction of what the test allows.
  ConstBlock<T> start;    ///< Any number of guesses.
  ConstBlock<T> escapes;  ///< Directions that beat the last of them.
  std::optional<Index> width = {};  ///< Default: `lobpcg_width`.
};

/// The block holds spares beyond the k wanted, so that a small gap after those does not slow it.
inline Index lobpcg_width(Index k) { return k + std::max<Index>(2, k / 5); }

/// Knyazev's locally optimal block preconditioned conjugate gradients, on an orthonormal basis
/// (Hetmaniuk and Lehoucq 2006). The space must hold three blocks.
template <Scalar T>
RitzPairs<T> lobpcg(Problem<T>& problem, const LobpcgRound<T>& round);

}  // namespace eigenscape::detail
