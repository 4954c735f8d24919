// Weak duality: for any symmetric blocks Λ, no point costs less than tr Λ + dn·min(0, λ), where λ
// is the least eigenvalue of Q − Λ, and Q is M with the translations eliminated.
#pragma once

#include "models/synchronisation/chordal.hpp"

namespace eigenscape::detail {

struct DualBound {
  double value = 0;
  double rounding = 0;               ///< By how much that alone may have lowered it.
  std::optional<Stack> escape = {};  ///< The eigenvector, if it leads downhill.
};

/// With the multipliers of X, whose translations must be the best for its rotations.
DualBound dual_bound(ChordalCost& cost, const Stack& X, std::uint64_t seed);

/// Zero, which needs no proof.
DualBound plain_bound(const ChordalCost& cost, const Stack& X);

Proof proof_of(const ChordalCost& cost, const Stack& X, const DualBound& bound);

}  // namespace eigenscape::detail
