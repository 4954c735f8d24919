// The tuning decisions of block Lanczos. They rest on a model of cost, never on a clock, so that a
// run repeats bit for bit.
#pragma once

#include "solvers/problem.hpp"

namespace eigenscape::detail {

struct LanczosPlan {
  Index width = 1;
  Index capacity = 0;         ///< Of the basis. Zero if no useful basis fits in the space.
  double overhead = 0;        ///< The cost of orthogonalising a block, in passes over the operator.
  double least_overhead = 0;  ///< The same where most passes over the basis are skipped.
  double step_cost = 0;       ///< Of an unfiltered step, in the units of `Hints::cost`.
  bool keeps_images = false;  ///< Storing the products of the basis is cheap beside making them.
};

Index default_width(Index k, const Hints& hints);
LanczosPlan plan_lanczos(Index n, Index k, Index locked, Index width, const Hints& hints,
                         const CostModel& costs);

template <Scalar T>
LanczosPlan plan_lanczos(const Problem<T>& problem, Index locked, Index width) {
  return plan_lanczos(problem.space().size, problem.k, locked, width, problem.A.hints(),
                      problem.backend().cost_model());
}

/// Follows the worst residual from one convergence test to the next.
class Forecast {
 public:
  void note(Index step, double excess);
  /// Steps until convergence at the recent rate.
  [[nodiscard]] double remaining_steps() const;
  /// How many steps to take before the next test, which costs as much as `test_cost` steps.
  [[nodiscard]] Index steps_to_next_test(double test_cost) const;

 private:
  struct Point {
    Index step;
    double log_excess;
  };
  std::vector<Point> points_;
};

struct FilterGoal {
  Extent extent;
  bool both_ends = false;
  double last_wanted = 0;  ///< A lower bound on the rank of the last wanted value.
  double unwanted = 0;     ///< The cut should not lie above this rank.
  double headroom = 0;     ///< The residual allowed for it, in units of rounding.
};

/// The filter of highest useful degree that damps everything below the wanted values, and whose
/// range leaves them enough digits. Inactive if there is none.
Chebyshev design_filter(const FilterGoal& goal, double overhead);

/// Whether a new filter repays the restart that it needs.
bool repays_restart(const Chebyshev& current, const Chebyshev& proposed, const FilterGoal& goal,
                    const LanczosPlan& plan, double remaining_steps);

}  // namespace eigenscape::detail
