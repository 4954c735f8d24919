#pragma once

#include "solvers/lanczos/assessment.hpp"
#include "solvers/lanczos/forecast.hpp"
#include "solvers/problem.hpp"

namespace eigenscape::detail {

/// Turns Lanczos to a rounded copy of the matrix, which has half the bytes, once its error can no
/// longer reach the pairs. Only a first round does, so later ones mend whatever the copy has cost.
template <Scalar T>
class RoundingPolicy {
 public:
  RoundingPolicy(Problem<T>& problem, bool is_first_round)
      : problem_(problem), is_first_round_(is_first_round) {}

  /// Null while the steps need the matrix itself.
  [[nodiscard]] const LinearMap<T>* copy() const { return copy_; }
  void stop() { copy_ = nullptr; }

  /// Returns whether it has turned to the copy just now.
  bool consider(const Assessment<T>& now, const Forecast& forecast) {
    const bool may_pay = forecast.steps() > tuning::steps_before_rounding &&
                         now.excess > tuning::excess_worth_rounding &&
                         forecast.remaining_steps() > tuning::steps_worth_rounding;
    if (!may_pay || copy_ != nullptr || !is_first_round_ || problem_.filter.is_active()) {
      return false;
    }
    if (!problem_.rounded && bears(now, tuning::usual_rounding)) {
      problem_.rounded = problem_.A.rounded({Purpose::hermitian});
    }
    if (problem_.rounded && problem_.rounded->copy && bears(now, problem_.rounded->typical_error)) {
      copy_ = problem_.rounded->copy.get();
    }
    return copy_ != nullptr;
  }

 private:
  /// An error in a later product reaches a pair only through the part of it that is still to be
  /// found, which its residual over its gap estimates (Simoncini and Szyld 2003).
  [[nodiscard]] bool bears(const Assessment<T>& now, double error) const {
    if (now.wanted >= now.size()) {
      return false;
    }
    const auto rank_at = [&](Index place) { return problem_.rank(now.value_at(place)); };
    const double next = rank_at(now.wanted);
    // A young basis has too few values near the top. Where they spread evenly about zero, the
    // wanted ones will end at the edge of that bulk or beyond.
    const double edge =
        now.size() > tuning::young_basis * now.wanted
            ? 0
            : std::min(rank_at(now.size() / tuning::young_basis), -rank_at(now.size() - 1));
    return std::ranges::all_of(now.best(now.wanted), [&](Index i) {
      const double rank = problem_.rank(now.values[i]);
      const double residual = now.ritz.residuals[i];
      // Ranks only rise, and a negative one may end near zero.
      const double size = std::max({0.0, rank, -rank - 2 * residual, edge});
      return std::min(1.0, residual / (rank - next)) * error * typical_product_ <=
             tuning::share_for_rounding * problem_.accuracy().allowed(size);
    });
  }

  Problem<T>& problem_;
  bool is_first_round_;
  double typical_product_ = problem_.accuracy().norm();  ///< Before any Ritz value has raised it.
  const LinearMap<T>* copy_ = nullptr;
};

}  // namespace eigenscape::detail
