#include "solvers/lanczos/filter_design.hpp"

#include "solvers/lanczos/tuning.hpp"

namespace eigenscape::detail {
namespace {

double highest_rank(const FilterGoal& goal) {
  return goal.both_ends ? std::max(goal.extent.highest, -goal.extent.lowest) : goal.extent.highest;
}

/// The greatest growth for each degree anywhere in the spectrum.
double peak_growth(const Chebyshev& filter, const FilterGoal& goal) {
  return std::max(filter.growth(goal.extent.highest), filter.growth(goal.extent.lowest));
}

Chebyshev filter_of_degree(Index degree, const FilterGoal& goal) {
  const double stretch = std::cosh(tuning::growth_at_last_value / static_cast<double>(degree));
  const auto cut_from = [&](double far_end) {
    return std::min(goal.unwanted, far_end + 2 * (goal.last_wanted - far_end) / (1 + stretch));
  };
  const double two_sided_cut = std::min(goal.unwanted, goal.last_wanted / stretch);
  if (!goal.both_ends || goal.extent.lowest > -two_sided_cut) {
    return {goal.extent.lowest, cut_from(goal.extent.lowest), degree};
  }
  if (goal.extent.highest < two_sided_cut) {
    return {-cut_from(-goal.extent.highest), goal.extent.highest, degree};
  }
  return {-two_sided_cut, two_sided_cut, degree};
}

}  // namespace

Chebyshev design_filter(const FilterGoal& goal, double overhead) {
  const double highest = highest_rank(goal);
  if (!(goal.last_wanted <= highest)) {
    return {};
  }
  const double range =
      std::clamp(goal.headroom / floor_in_roundoffs, tuning::least_range, tuning::greatest_range);
  const auto useful =
      static_cast<Index>(std::min(tuning::degree_per_overhead * overhead, tuning::greatest_degree));
  for (Index degree = useful - 1 + useful % 2; degree >= tuning::least_degree; degree -= 2) {
    const Chebyshev filter = filter_of_degree(degree, goal);
    const bool is_resolved = filter.radius() > tuning::least_radius * std::abs(filter.centre());
    if (is_resolved &&
        static_cast<double>(degree) * peak_growth(filter, goal) <= std::log(2 * range)) {
      return filter;
    }
  }
  return {};
}

bool repays_restart(const Chebyshev& current, const Chebyshev& proposed, const FilterGoal& goal,
                    const LanczosPlan& plan, double remaining_steps) {
  if (!proposed.is_active()) {
    return false;
  }
  if (!current.is_active()) {
    const double passes =
        tuning::filtered_passes_per_step * remaining_steps + tuning::passes_lost_by_switching;
    return passes * (1 + plan.overhead / static_cast<double>(proposed.degree)) <
           remaining_steps * (1 + plan.least_overhead);
  }
  const bool is_sharper =
      proposed.degree >= tuning::sharper_degree * current.degree ||
      tuning::sharper_growth * peak_growth(proposed, goal) < peak_growth(current, goal);
  return is_sharper && remaining_steps > tuning::steps_worth_a_sharper_filter;
}

}  // namespace eigenscape::detail
