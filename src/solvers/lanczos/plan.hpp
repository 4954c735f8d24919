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
  Index last_capacity = 0;    ///< To which a trial may grow.
  /// One vector where a block would be usual. If its basis does not suffice, the next round
  /// goes on from its pairs with a block.
  bool is_trial = false;
  bool checks_images = false;  ///< They are a user's, and may be noisy.
  bool is_coarse = false;      ///< It runs on a coarse copy.
};

/// With `proves`, the block is wide enough for a real start to prove the answer.
Index default_width(Index k, const Hints& hints, bool proves = false);
LanczosPlan plan_lanczos(Index n, Index k, Index locked, Index width, const Hints& hints,
                         const CostModel& costs);

/// As many of the wanted vectors, of so many bytes each, as the memory can spare.
Index affordable_vectors(Index wanted, double bytes);

/// The basis of a run without a restart. Zero where vectors are spread, weighed by a mass, or on a
/// device.
template <Scalar T>
Index long_capacity(const Problem<T>& problem, Index width, double copies = 1,
                    tuning::Count wanted = tuning::long_basis) {
  const Space<T>& space = problem.space();
  const bool is_plain = !space.team && !space.mass && space.backend->place().is_host() &&
                        problem.accuracy().asked().is_exact;
  const double bytes = copies * static_cast<double>(space.size) * sizeof(T);
  return is_plain ? std::min(affordable_vectors(wanted(problem.k), bytes), space.size - width) : 0;
}

template <Scalar T>
LanczosPlan plan_lanczos(const Problem<T>& problem, Index locked, Index width) {
  const CostModel costs = problem.backend().cost_model();
  LanczosPlan plan =
      plan_lanczos(problem.space().size, problem.k, locked, width, problem.A.hints(), costs);
  if (!problem.accuracy().asked().is_exact && plan.capacity > 0) {
    const double bytes = static_cast<double>(problem.space().size) * sizeof(T);
    const Index modest = std::max(tuning::basis_beside_factors(problem.k) + 2 * width,
                                  static_cast<Index>(tuning::bytes_beside_factors / bytes));
    plan.first_capacity = plan.capacity = std::min(plan.capacity, modest);
  }
  // A long basis is cheap only while most steps need not read it, and beside its eigenproblem.
  const Index longest = long_capacity(problem, width);
  const bool may_drift =
      std::same_as<T, Wide<T>> && problem.accuracy().asked().tol >= tuning::least_tol_for_long_runs;
  const bool suits_blocks =
      plan.overhead >= tuning::overhead_worth_skipping && !problem.filter.is_active() &&
      costs.eigensystem(longest) < tuning::steps_for_a_long_test * plan.step_cost;
  if (plan.capacity > 0 && locked == 0 && !plan.keeps_images && may_drift &&
      (width == 1 || suits_blocks)) {
    plan.first_capacity = std::max(plan.capacity, longest);
    if (const Index with_images = long_capacity(problem, width, 2);
        std::isinf(problem.A.hints().cost) && width == 1 && with_images >= plan.capacity) {
      plan.first_capacity = with_images;
      plan.keeps_images = plan.checks_images = true;
    }
  }
  return plan;
}

/// The plan for trying one vector first, if that is likely to be the fastest. It sees only one copy
/// of a repeated value, and a second run would cost more than it has saved.
template <Scalar T>
std::optional<LanczosPlan> plan_trial(const Problem<T>& problem) {
  const Hints hints = problem.A.hints();
  if (hints.order != Order::row_major || hints.is_streamed ||
      hints.cost > tuning::dearest_pass_of_a_trial || problem.k > tuning::most_pairs_of_a_trial) {
    return std::nullopt;
  }
  LanczosPlan plan = plan_lanczos(problem, 0, 1);
  plan.is_trial = true;
  plan.keeps_images = false;
  plan.first_capacity = long_capacity(problem, 1);
  plan.last_capacity =
      long_capacity(problem, 1, tuning::copies_while_growing, tuning::longest_basis);
  const bool suits = plan.capacity > 0 && plan.first_capacity >= plan.capacity &&
                     (problem.k == 1 || !problem.A.may_repeat_values());
  return suits ? std::optional(plan) : std::nullopt;
}

/// Whether the space holds a basis of this width beside k pairs.
template <Scalar T>
bool lanczos_fits(const Problem<T>& problem, Index width) {
  return plan_lanczos(problem, problem.k, width).capacity > 0;
}

}  // namespace eigenscape::detail
