#include "solvers/lanczos_plan.hpp"

namespace eigenscape::detail {
namespace {

/// The filter's greatest value on the spectrum lies between these, as the tolerance allows.
constexpr double least_range = 100;
constexpr double greatest_range = 1e6;
/// At this many products for each product's worth of orthogonalising, the latter hardly counts.
constexpr double degree_per_overhead = 4;
constexpr double greatest_degree = 63;
/// A filtered run starts afresh, and its polynomials are a little less than the best.
constexpr double passes_lost_by_switching = 80;
constexpr double filtered_passes_per_step = 1.2;
/// A disk streams about this many times slower than memory.
constexpr double disk_slowdown = 10;
constexpr double round_trips_per_step = 4;
constexpr double steps_worth_a_sharper_filter = 20;

double highest_rank(const FilterGoal& goal) {
  return goal.both_ends ? std::max(goal.extent.highest, -goal.extent.lowest) : goal.extent.highest;
}

/// The greatest growth for each degree anywhere in the spectrum.
double peak_growth(const Chebyshev& filter, const FilterGoal& goal) {
  return std::max(filter.growth(goal.extent.highest), filter.growth(goal.extent.lowest));
}

Chebyshev filter_of_degree(Index degree, const FilterGoal& goal) {
  // The cut lies just far enough below the last wanted value for p to be about 2 there.
  const double stretch = std::cosh(1.3 / static_cast<double>(degree));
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

Index default_width(Index k, const Hints& hints) {
  if (hints.width == 1 || hints.is_streamed) {
    return hints.width;
  }
  // A second vector saves few steps, and is only free where a pass waits for a dense matrix.
  if (k == 1 && hints.order == Order::row_major) {
    return 1;
  }
  return k <= (hints.may_be_rounded ? 15 : 2) ? 2
         : k < 8                              ? std::min<Index>(4, hints.width)
         : k < 48                             ? hints.width
                                              : 2 * hints.width;
}

LanczosPlan plan_lanczos(Index n, Index k, Index locked, Index width, const Hints& hints,
                         const CostModel& costs) {
  const auto rows = static_cast<double>(n);
  const bool operator_dominates = std::isfinite(hints.cost) && hints.cost > 500 * rows;
  // The pairs so far, the filter and the kernels take the rest of the 6k + 48 vectors promised.
  const Index affordable = 5 * k + 36 - 4 * width - locked;
  const Index usual = operator_dominates ? std::max<Index>(128, 4 * k + 32)
                                         : std::min<Index>(4 * k + 24, affordable);
  const Index wanted = hints.is_streamed ? std::max(usual, k + 10 * width) : usual;
  const double waits = round_trips_per_step * costs.round_trip;
  // On a small matrix the basis's own eigenproblem, which is cubic in its size, costs the most.
  const auto size = static_cast<double>(wanted);
  const bool is_small = !hints.is_streamed &&
                        hints.cost + rows * size + waits < 6.4 * costs.eigensystem(wanted) / size;
  const Index capacity =
      std::min(is_small ? std::min(wanted, 2 * k + 24) : wanted, n - locked - width);
  if (capacity < k + 3 * width) {
    return {.width = width};
  }
  const double skipping =
      waits + rows * static_cast<double>(4 * locked + capacity + 24 * width) / 2;
  const double orthogonalising = skipping + rows * static_cast<double>(capacity);
  // An operator of unknown cost is taken to be dear, so its products are spent sparingly.
  const double pass = !std::isfinite(hints.cost) ? 4 * orthogonalising
                      : hints.is_streamed        ? disk_slowdown * hints.cost
                                                 : hints.cost;
  return {width,
          capacity,
          orthogonalising / pass,
          skipping / pass,
          orthogonalising + pass,
          operator_dominates && hints.is_accurate};
}

void Forecast::note(Index step, double excess) {
  if (std::isfinite(excess)) {
    points_.push_back({step, std::log(std::max(excess, 1.0))});
  }
}

double Forecast::remaining_steps() const {
  if (points_.size() < 2) {
    return infinity;
  }
  // Single steps are erratic, so the rate is taken over at least a quarter of the run.
  const Point& last = points_.back();
  auto earlier = points_.end() - 2;
  while (earlier != points_.begin() && 4 * (last.step - earlier->step) < last.step) {
    --earlier;
  }
  const double rate =
      (earlier->log_excess - last.log_excess) / static_cast<double>(last.step - earlier->step);
  return rate > 0 ? last.log_excess / rate : infinity;
}

Index Forecast::steps_to_next_test(double test_cost) const {
  const double done = points_.empty() ? 1 : static_cast<double>(points_.back().step);
  // Convergence speeds up as it goes, so the forecast is an overestimate.
  const double safe = std::min(remaining_steps() / 5, done / 4);
  const double balanced = std::sqrt(2 * test_cost * std::min(done, remaining_steps()));
  return std::lround(std::max({1.0, safe, balanced}));
}

Chebyshev design_filter(const FilterGoal& goal, double overhead) {
  const double highest = highest_rank(goal);
  if (!(goal.last_wanted <= highest)) {
    return {};
  }
  const double range = std::clamp(goal.headroom / 100, least_range, greatest_range);
  const auto useful = static_cast<Index>(std::min(degree_per_overhead * overhead, greatest_degree));
  for (Index degree = useful - 1 + useful % 2; degree >= 3; degree -= 2) {
    const Chebyshev filter = filter_of_degree(degree, goal);
    const bool is_resolved = filter.radius() > 1e-3 * std::abs(filter.centre());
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
    const double passes = filtered_passes_per_step * remaining_steps + passes_lost_by_switching;
    return passes * (1 + plan.overhead / static_cast<double>(proposed.degree)) <
           remaining_steps * (1 + plan.least_overhead);
  }
  const bool is_sharper = proposed.degree >= 2 * current.degree ||
                          2.5 * peak_growth(proposed, goal) < peak_growth(current, goal);
  return is_sharper && remaining_steps > steps_worth_a_sharper_filter;
}

}  // namespace eigenscape::detail
