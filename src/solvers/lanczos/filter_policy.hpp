#pragma once

#include "solvers/lanczos/assessment.hpp"
#include "solvers/lanczos/filter_design.hpp"
#include "solvers/lanczos/forecast.hpp"
#include "solvers/spectrum.hpp"

namespace eigenscape::detail {

/// Turns Lanczos to a Chebyshev polynomial of the matrix, where orthogonalising costs more than a
/// product and the remaining steps repay a restart. The cut lies just below the last wanted value,
/// locked or not, which bounds the eigenvalue from below, and moves up as that does.
template <Scalar T>
class FilterPolicy {
 public:
  FilterPolicy(Problem<T>& problem, const LanczosPlan& plan, bool is_first_round)
      : problem_(problem),
        plan_(plan),
        is_first_round_(is_first_round),
        map_(std::make_unique<FilteredMap<T>>(problem.A, problem.filter)) {}

  /// The operator to iterate on.
  [[nodiscard]] const LinearMap<T>& map() const { return *map_; }

  /// Returns whether it has changed the filter, so that the basis must start afresh.
  bool improve(const Assessment<T>& now, const Forecast& forecast) {
    const bool is_active = problem_.filter.is_active();
    const Index enough = is_active ? extent_steps / tuning::speedup_under_filter : extent_steps;
    const bool is_early = (forecast.steps() < enough && !now.is_full) ||
                          now.size() < tuning::basis_for_a_cut * now.wanted;
    if (plan_.overhead < 1 || plan_.is_trial || plan_.is_coarse || is_early) {
      return false;
    }
    // A basis that has grown from earlier pairs does not show the far end.
    if (!problem_.extent && !is_first_round_) {
      if (forecast.remaining_steps() < tuning::passes_lost_by_switching ||
          !problem_.budget->has_left(tuning::refills * (extent_steps + problem_.k))) {
        return false;
      }
      estimate_extent(problem_);
    }
    const Extent extent = widen_extent(now);
    const double last = now.value_at(now.wanted - 1);
    // A sharper cut than a block's own reach would hide the gap that Lanczos could use.
    const Index beyond = std::min(now.wanted + plan_.width, now.size() - 1);
    const FilterGoal goal{
        extent, problem_.both_ends, std::min(problem_.rank(last), now.last_locked),
        is_active ? problem_.rank(now.value_at(beyond)) : infinity, headroom_of(problem_, last)};
    const Chebyshev proposed = design_filter(goal, plan_.overhead);
    const double remaining =
        std::min(forecast.remaining_steps(),
                 tuning::longest_forecast * static_cast<double>(forecast.steps()));
    const Index refilling = tuning::refills * (problem_.k + plan_.width) * proposed.degree;
    if (!repays_restart(problem_.filter, proposed, goal, plan_, remaining) ||
        refilling > problem_.budget->left()) {
      return false;
    }
    problem_.filter = proposed;
    map_ = std::make_unique<FilteredMap<T>>(problem_.A, proposed);
    return true;
  }

 private:
  Extent widen_extent(const Assessment<T>& now) {
    // Under a filter residuals say little of the far end, so only a value beyond the interval
    // counts.
    const Extent seen = problem_.filter.is_active() ? Extent{now.values.front(), now.values.back()}
                                                    : extent_of(now.ritz);
    const Extent known = problem_.extent.value_or(seen);
    return problem_.extent.emplace(
        Extent{std::min(known.lowest, seen.lowest), std::max(known.highest, seen.highest)});
  }

  Problem<T>& problem_;
  LanczosPlan plan_;
  bool is_first_round_;
  std::unique_ptr<FilteredMap<T>> map_;
};

}  // namespace eigenscape::detail
