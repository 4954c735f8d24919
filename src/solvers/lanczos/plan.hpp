// The sizes of the block and the basis, and what a step will cost.
#pragma once

#include "solvers/lanczos/tuning.hpp"
#include "solvers/problem.hpp"

namespace eigenscape::detail {

struct LanczosPlan {
  Index width = 1;
  Index capacity = 0;         ///< Of the basis. Zero if no useful basis fits in the space.
  double overhead = 0;        ///< The cost of orthogonalising a block, in passes over the operator.
  double least_overhead = 0;  ///< The same where most passes over the basis are skipped.
  double step_cost = 0;       ///< Of an unfiltered step, in the units of `Hints::cost`.
  bool keeps_images = false;  ///< Storing the products of the basis is cheap beside making them.
  Index first_capacity = 0;   ///< Until the first restart, which one vector can put off.
  /// One vector where a block would be usual. It makes way for that if the basis does not suffice.
  bool is_trial = false;
  bool is_coarse = false;  ///< It runs on a coarse copy.
};

/// With `proves`, the block is wide enough for its start to prove the answer.
Index default_width(Index k, const Hints& hints, bool proves = false);
LanczosPlan plan_lanczos(Index n, Index k, Index locked, Index width, const Hints& hints,
                         const CostModel& costs);

/// The longest run of one vector without a restart, where each takes so many bytes.
Index long_capacity(Index k, double bytes);

template <Scalar T>
LanczosPlan plan_lanczos(const Problem<T>& problem, Index locked, Index width) {
  const Space<T>& space = problem.space();
  const Hints hints = problem.A.hints();
  LanczosPlan plan =
      plan_lanczos(space.size, problem.k, locked, width, hints, problem.backend().cost_model());
  const Tolerance& asked = problem.accuracy().asked();
  // A long basis is cheap only while most steps need not read it.
  if (width == 1 && plan.capacity > 0 && !plan.keeps_images && !space.team && !space.mass &&
      space.backend->place().is_host() && asked.is_exact &&
      asked.tol >= tuning::least_tol_for_long_runs) {
    const Index longest = long_capacity(problem.k, static_cast<double>(space.size) * sizeof(T));
    plan.first_capacity = std::max(plan.capacity, std::min(longest, space.size - locked - 1));
  }
  return plan;
}

/// The plan for trying one vector first, if that is likely to be faster than a block.
template <Scalar T>
std::optional<LanczosPlan> plan_trial(const Problem<T>& problem) {
  const Hints hints = problem.A.hints();
  LanczosPlan plan = plan_lanczos(problem, 0, 1);
  plan.is_trial = true;
  const bool suits = hints.order == Order::row_major && !hints.is_streamed &&
                     hints.cost <= tuning::dearest_pass_of_a_trial &&
                     problem.k <= tuning::most_pairs_of_a_trial;
  return suits && plan.first_capacity > plan.capacity ? std::optional(plan) : std::nullopt;
}

/// Whether the space holds a basis of this width beside k pairs.
template <Scalar T>
bool lanczos_fits(const Problem<T>& problem, Index width) {
  return plan_lanczos(problem, problem.k, width).capacity > 0;
}

}  // namespace eigenscape::detail
