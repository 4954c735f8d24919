#pragma once

#include "estimate/linear_system.hpp"
#include "models/ranking/games.hpp"

namespace eigenscape::detail {

/// logistic(u) and logistic(−u), each with all its digits.
inline std::pair<double, double> chances(double u) {
  const double odds = std::exp(-std::abs(u));
  const double high = 1 / (1 + odds);
  return u >= 0 ? std::pair(high, odds * high) : std::pair(odds * high, high);
}

/// −log logistic(u).
inline double surprise(double u) { return std::max(-u, 0.0) + std::log1p(std::exp(-std::abs(u))); }

/// The penalised cross-entropy at a point, which Newton's method moves.
/// All that takes time throws an `Interruption` if the budget ends.
class Likelihood {
 public:
  Likelihood(const Games& merged, const Forest& forest, Budget& budget);

  /// Returns any covariate whose coefficient grows without limit. A rough fit has four digits.
  std::optional<Index> minimise(Refinement& progress, bool is_rough = false);
  /// Sets the Hessian, with the ridge, and what is listed below it. Returns the gradient.
  Vector linearise();
  /// With that Hessian, and for a right side whose scores sum to zero in each group.
  std::optional<Vector> solve(Vector b, double residual);
  void centre(Vector& x) const;
  [[nodiscard]] double cross_entropy(const Vector& x) const;
  [[nodiscard]] double curvature_of(Index pair) const {
    const auto [first, last] = games.terms_of(pair);
    return std::accumulate(curvatures.begin() + first + 1, curvatures.begin() + last,
                           curvatures[first]);
  }

  const Games& games;
  const Forest& groups;
  Vector point;  ///< The scores, and then the coefficients.
  double ridge = 0;
  /// The least of ridges cannot fix a group's level, so one of its items may be tied down too.
  LinkMatrix hessian;
  Vector diagonal;    ///< Of the items, without that tie.
  Vector curvatures;  ///< Of each term: its games times p(1 − p).

 private:
  void fill_hessian();
  [[nodiscard]] double cost(const Vector& x) const;
  [[nodiscard]] double reach_of(const Vector& step) const;
  [[nodiscard]] double step_length(const Vector& step, double slope, double reach);
  [[nodiscard]] std::optional<Index> runaway(const Vector& step, double slope) const;

  Budget& budget_;
  SystemPlan plan_;
  LinearSystem system_;
  double longest_reach_ = 0;
};

}  // namespace eigenscape::detail
