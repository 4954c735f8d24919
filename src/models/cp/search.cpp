#include "models/cp/search.hpp"

#include "core/text.hpp"
#include "tensors/unfolding.hpp"

namespace eigenscape::detail {
namespace {

constexpr MarquardtLimits full_descent{1e-12, 1e-9, 1000};
/// Enough to compare ranks.
constexpr MarquardtLimits trial_descent{1e-10, 1e-5, 60};
/// No other start can do better, in the data's precision.
constexpr double exact_fit = 1e-7;

CpFound best_descent(CpCost& cost, std::vector<Vector>& points, CpStarts& starts, Index count,
                     const CpGoal& goal, const MarquardtLimits& limits) {
  constexpr double same_misfit = 1e-6;
  CpFound best;
  Vector misfits;
  Index iterations = 0;
  try {
    // Only the best start gets more steps than most need.
    constexpr Index steps_for_each = 100;
    MarquardtLimits brief = limits;
    brief.most_steps = std::min(limits.most_steps, steps_for_each);
    std::size_t leader = 0;
    for (Index k = 0; k < count && best.refinement.misfit > exact_fit; ++k) {
      if (k == std::ssize(points)) {
        points.push_back(starts.next());
      }
      Vector x = points[k];
      const Refinement found = descend_on_factors(cost, x, goal, brief);
      iterations += found.iterations;
      misfits.push_back(found.misfit);
      if (best.x.empty() || found.misfit < best.refinement.misfit) {
        best = {std::move(x), found};
        leader = k;
      }
    }
    if (best.refinement.ending == Ending::slow && best.refinement.iterations == steps_for_each) {
      best.refinement = descend_on_factors(cost, best.x, goal, limits);
      iterations += best.refinement.iterations;
      misfits[leader] = best.refinement.misfit;
    }
  } catch (const Interruption&) {
    best.refinement.ending = Ending::interrupted;
  }
  best.refinement.iterations = iterations;
  best.ridge = goal.ridge;
  best.tried = std::ssize(misfits);
  best.agreeing = std::ranges::count_if(
      misfits, [&](double misfit) { return misfit <= (1 + same_misfit) * best.refinement.misfit; });
  // Components that cancel and yet fit exactly are the data's own.
  best.is_degenerate = !best.x.empty() && limits.most_steps > 0 &&
                       best.refinement.misfit > exact_fit && is_degenerate(cost, best.x);
  return best;
}

CpFound tamed_descent(CpCost& cost, const std::vector<Matrix<double>>& bases,
                      const CpOptions& model, std::uint64_t seed, const MarquardtLimits& limits) {
  std::optional<CpStarts> starts;
  try {
    starts.emplace(cost, bases, model.nonnegative, seed);
  } catch (const Interruption&) {
    return {};
  }
  std::vector<Vector> points;
  const auto with_ridge = [&](double ridge) {
    return best_descent(cost, points, *starts, model.starts, {ridge, model.nonnegative}, limits);
  };
  CpFound found = with_ridge(model.ridge.value_or(0));
  if (!found.is_degenerate || model.ridge || cost.budget.has_ended()) {
    return found;
  }
  CpFound tamed = with_ridge(taming_ridge);
  tamed.is_degenerate = true;
  tamed.refinement.iterations += found.refinement.iterations;
  return tamed;
}

}  // namespace

CpFound best_cp(CpCost& cost, const std::vector<Matrix<double>>& bases, const CpOptions& model,
                const FitOptions& options) {
  if (options.refine) {
    return tamed_descent(cost, bases, model, options.seed, full_descent);
  }
  return tamed_descent(cost, bases, {model.nonnegative, 0, 1}, options.seed, {});
}

CpRank held_out_rank(const Seen& seen, Index most, const CpOptions& model, FitJob& job) {
  constexpr double least_gain = 0.99;
  constexpr double fewest_held = 5;
  const std::uint64_t seed = job.options().seed;
  const auto [training, held] = seen.split(seed);
  if (held.count < fewest_held || !(held.squares > 0) || !(training.squares > 0)) {
    refuse("a tenth of these entries is too few to choose the rank from. Give it.");
  }
  const auto try_rank = [&, &training = training, &held = held](Index rank, Index starts) {
    CpCost cost(training, rank, job.budget());
    CpFound found =
        tamed_descent(cost, rough_bases(training, cp_ranks(seen.shape, rank), seed, job.budget()),
                      {model.nonnegative, model.ridge, starts}, seed, trial_descent);
    if (found.x.empty()) {
      throw Interruption();
    }
    Vector gradient;
    const double squares = CpCost(held, rank, job.budget()).evaluate(found.x, gradient);
    return CpRank{rank, std::sqrt(squares / held.squares), std::move(found)};
  };
  CpRank best;
  try {
    for (Index rank = 1; rank <= most && best.error > 10 * exact_fit; ++rank) {
      CpRank next = try_rank(rank, 1);
      // One poor start must not end the climb.
      if (next.error > least_gain * best.error && model.starts > 1) {
        next = try_rank(rank, model.starts);
      }
      if (!(next.error <= least_gain * best.error)) {
        break;
      }
      best = std::move(next);
    }
  } catch (const Interruption&) {
    return best;
  }
  job.notice(text("rank ", best.rank, " predicts held-out entries ",
                  best.error < least_gain ? text("with a relative error of ", digits(best.error, 3))
                                          : "no better than zeros do",
                  best.rank == most && best.error > 10 * exact_fit
                      ? ", and is the highest that is tried"
                      : ""));
  return best;
}

}  // namespace eigenscape::detail
