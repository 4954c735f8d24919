#include "refine/marquardt.hpp"

#include <algorithm>

namespace eigenscape::detail {

Refinement levenberg_marquardt(LeastSquares& problem, const MarquardtLimits& limits,
                               Budget& budget) {
  // Below the least, rounding decides the directions that cost nothing. Above the most, no step
  // changes the cost.
  constexpr double least_damping = 1e-12;
  constexpr double most_damping = 1e10;
  Refinement found{Ending::slow, infinity, 0, "levenberg_marquardt"};
  try {
    double cost = problem.cost();
    found.misfit = std::sqrt(cost);
    double damping = 1e-2;
    for (double growth = 2; found.misfit > limits.misfit;) {
      if (found.iterations == limits.most_steps) {
        return found;
      }
      const auto [next, promised] = problem.try_step(damping);
      if (!(next < cost && promised > 0)) {
        damping *= std::exchange(growth, 2 * growth);
        const bool is_rounding = promised > 0 && promised < limits.flat * cost / 100;
        if (is_rounding || damping > most_damping) {
          found.ending = Ending::stationary;
          return found;
        }
        continue;
      }
      problem.accept();
      const double fall = std::exchange(cost, next) - next;
      const double agreement = 2 * fall / promised - 1;
      damping = std::max(least_damping, damping * std::max(0.1, 1 - std::pow(agreement, 3)));
      growth = 2;
      found.misfit = std::sqrt(cost);
      ++found.iterations;
      budget.note_step(0, std::min(found.misfit / limits.misfit, fall / limits.flat / cost), false);
      if (found.misfit > limits.misfit && std::max(fall, promised) <= limits.flat * cost) {
        found.ending = Ending::stationary;
        return found;
      }
      if (problem.is_hopeless(found.iterations)) {
        return found;
      }
    }
    found.ending = Ending::target;
  } catch (const Interruption&) {
    found.ending = Ending::interrupted;
  }
  return found;
}

}  // namespace eigenscape::detail
