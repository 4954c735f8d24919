// Which Chebyshev polynomial suits a spectrum, and whether it pays.
#pragma once

#include "solvers/lanczos/plan.hpp"

namespace eigenscape::detail {

struct FilterGoal {
  Extent extent;
  bool both_ends = false;
  double last_wanted = 0;  ///< A lower bound on the rank of the last wanted value.
  double unwanted = 0;     ///< The cut should not lie above this rank.
  double headroom = 0;     ///< The residual allowed for it, in units of rounding.
};

template <Scalar T>
double headroom_of(const Problem<T>& problem, double value) {
  return problem.accuracy().allowed(value) / (epsilon<T> * problem.accuracy().norm());
}

/// The filter of highest useful degree that damps everything below the wanted values, and whose
/// range leaves them enough digits. Inactive if there is none.
Chebyshev design_filter(const FilterGoal& goal, double overhead);

/// Whether a new filter repays the restart that it needs.
bool repays_restart(const Chebyshev& current, const Chebyshev& proposed, const FilterGoal& goal,
                    const LanczosPlan& plan, double remaining_steps);

}  // namespace eigenscape::detail
