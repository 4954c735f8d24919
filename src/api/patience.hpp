// When to stop iterating, and factorise.
#pragma once

#include <cmath>

#include "core/budget.hpp"
#include "operators/linear_map.hpp"

namespace eigenscape::detail {

/// What a step of Lanczos on A costs the host: a pass, and about ten sweeps over a vector.
template <Scalar T>
double step_cost_on_host(const LinearMap<T>& A) {
  constexpr double sweeps_per_step = 10;
  return cost_on_host(A, sweeps_per_step * static_cast<double>(A.domain().size));
}

/// From now on, an iteration is too slow once it has cost half of what factors would, and more
/// than it was `promised` to; or half its budget. `cost` is as `Inverter::cost`.
inline Budget::Criterion dearer_than_factors(const Budget& budget, double step_cost,
                                             std::function<double(double)> cost,
                                             double promised = 0) {
  // Finding an order, which tells that cost, takes time too, so most runs never ask for it.
  constexpr Index passes_before_planning = 200;
  // A run that is this near to its tolerance will most likely end first. The count starts anew
  // with each further digit, and while it certifies.
  constexpr double promising_excess = 1e4;
  constexpr Index passes_when_promising = 1000;
  return [step_cost, promised, cost = std::move(cost), first = budget.passes(),
          wait = passes_before_planning, aim = promising_excess](const Budget& now) mutable {
    const Index passes = now.passes() - first;
    if (passes > 0 && passes < wait && now.excess() <= aim) {
      wait = std::min(passes + passes_before_planning, Index{passes_when_promising});
      aim = std::max(1.0, now.excess() / 10);
    }
    try {
      const double spent = step_cost * static_cast<double>(passes);
      if (passes >= wait && 2 * now.products() >= now.max_products()) {
        return std::isfinite(cost(infinity));
      }
      return passes >= wait && spent >= (now.excess() <= promising_excess ? 2 : 1) * promised &&
             2 * spent >= cost(2 * spent);
    } catch (const Interruption&) {
      return false;  // The run has ended, and may close as usual.
    }
  };
}

}  // namespace eigenscape::detail
