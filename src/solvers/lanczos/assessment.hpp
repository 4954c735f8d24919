#pragma once

#include "solvers/lanczos/krylov.hpp"

namespace eigenscape::detail {

/// The Ritz pairs of a Lanczos basis, and how far they are from passing the test.
template <Scalar T>
struct Assessment {
  RitzSystem<T> ritz;               ///< Of the filtered operator.
  std::vector<double> values = {};  ///< As values of A itself, rising.
  std::vector<Index> order = {};    ///< Most wanted first.
  Index wanted = 0;                 ///< How many are among the best k, the locked ones considered.
  double last_locked = infinity;    ///< The lowest rank of the locked ones among those.
  Index converged = 0;
  double excess = 0;
  bool is_full = false;  ///< The basis must restart.

  [[nodiscard]] Index size() const { return std::ssize(values); }
  /// The value in this place, from 0 for the most wanted.
  [[nodiscard]] double value_at(Index place) const { return values[order[place]]; }
  /// How many pairs after the wanted ones stand for an eigenvalue each, and not yet for a crowd.
  [[nodiscard]] Index settled_spares() const {
    constexpr double spacing_over_residual = 2;
    Index place = wanted;
    while (place + 1 < size() && spacing_over_residual * ritz.residuals[order[place]] <
                                     std::abs(value_at(place) - value_at(place + 1))) {
      ++place;
    }
    return place - wanted;
  }
  [[nodiscard]] std::vector<Index> best(Index count) const {
    return {order.begin(), order.begin() + std::min(count, size())};
  }
};

}  // namespace eigenscape::detail
