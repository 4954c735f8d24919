#pragma once

#include <algorithm>

#include "backend/backend.hpp"

namespace eigenscape::detail {

/// Some eigenpairs from one end, in working units.
template <Scalar T>
struct Spectrum {
  Tall<T> vectors;
  std::vector<double> values;
  std::vector<double> errors;  ///< Of the values.
  double residual = 0;         ///< Of all the vectors but a rough one, rounding included.
  bool is_separated = false;   ///< Whether the last value is known to differ from the next.
  bool is_last_rough = false;  ///< Its value is good to its error, but its vector may be a mixture.

  [[nodiscard]] Index count() const { return std::ssize(values); }

  /// λᵢ − λⱼ, or zero if they cannot be told apart.
  [[nodiscard]] double difference(Index i, Index j) const {
    const double plain = values[i] - values[j];
    return std::abs(plain) > errors[i] + errors[j] ? plain : 0;
  }

  /// The i < r with the least λᵢ − λᵢ₊₁.
  [[nodiscard]] Index narrowest(Index r) const {
    Index best = 0;
    for (Index i = 1; i < std::min(r, count() - 1); ++i) {
      best = difference(i, i + 1) < difference(best, best + 1) ? i : best;
    }
    return best;
  }

  /// d_min for r columns.
  [[nodiscard]] double gap(Index r) const { return difference(narrowest(r), narrowest(r) + 1); }
};

}  // namespace eigenscape::detail
