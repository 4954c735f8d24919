// Weak duality: for any symmetric blocks Λ, no point costs less than tr Λ + dn·min(0, λ), where λ
// is the least eigenvalue of Q − Λ, and Q is M with the translations eliminated.
#pragma once

#include "models/synchronisation/chordal.hpp"

namespace eigenscape::detail {

struct DualBound {
  double value = 0;
  std::optional<Stack> escape = {};  ///< The eigenvector, if it leads downhill.
};

/// With the multipliers of X, whose translations must be the best for its rotations.
DualBound dual_bound(ChordalCost& cost, const Stack& X, std::uint64_t seed);

/// The gap that rounding alone may leave between the cost and its bound.
double rounding_of_bound(const ChordalCost& cost, const Stack& X);

}  // namespace eigenscape::detail
