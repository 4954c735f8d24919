#include "models/cp/search.hpp"

#include "core/text.hpp"
#include "models/cp/spread.hpp"
#include "tensors/unfolding.hpp"

namespace eigenscape::detail {
namespace {

constexpr MarquardtLimits full_descent{1e-12, 1e-9, 1000};
/// Enough to compare ranks.
constexpr MarquardtLimits trial_descent{1e-10, 1e-5, 90};
/// No other start can do better, in the data's precision.
constexpr double exact_fit = 1e-7;

/// Components this far above the data fit "exactly" only in that rounding hides what is left.
bool has_run_off(const CpCost& cost, Vector x) {
  constexpr double weight_over_data = 1e7;
  return std::ranges::max(cost.layout.balance(x)) > weight_over_data * std::sqrt(cost.seen.squares);
}

bool is_fixed_by_data(CpCost& cost, const Vector& x) {
  return !has_run_off(cost, x) && has_a_known_size(cost, x) &&
         (cost.seen.is_complete() || is_rigid(cost, x, 0));
}

CpFound best_descent(CpCost& cost, std::vector<Vector>& points, CpStarts& starts, Index count,
                     const CpGoal& goal, const MarquardtLimits& limits) {
  constexpr double same_misfit = 1e-6;
  CpFound best;
  Vector misfits;
  Index iterations = 0;
  bool is_drifting = false;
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
    // Parts of the factors that only the holes would show drift for ever, at next to no cost.
    const bool may_drift = goal.ridge == 0 && !cost.seen.is_complete() && limits.most_steps > 0;
    is_drifting =
        may_drift && best.refinement.misfit > exact_fit && !is_fixed_by_data(cost, best.x);
    if (best.refinement.ending == Ending::slow && best.refinement.iterations == steps_for_each &&
        !is_drifting) {
      best.refinement = descend_on_factors(cost, best.x, goal, limits);
      iterations += best.refinement.iterations;
      misfits[leader] = best.refinement.misfit;
      is_drifting = may_drift && best.refinement.ending == Ending::slow;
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
  best.is_degenerate =
      !best.x.empty() && limits.most_steps > 0 &&
      (has_run_off(cost, best.x) ||
       (best.refinement.misfit > exact_fit && (is_drifting || is_degenerate(cost, best.x))));
  return best;
}

/// Cancelling components are the data's own if they come to rest, at a size that the data fix.
void acquit(CpCost& cost, CpFound& found, bool is_nonnegative, const MarquardtLimits& limits) {
  constexpr double far_beyond_swamps = 1e4;
  Refinement& ended = found.refinement;
  if (ended.ending == Ending::slow) {
    const Index before = ended.iterations;
    ended = descend_on_factors(cost, found.x, {0, is_nonnegative, far_beyond_swamps}, limits);
    ended.iterations += before;
  }
  try {
    found.is_degenerate = ended.ending == Ending::slow || !is_fixed_by_data(cost, found.x);
  } catch (const Interruption&) {
    ended.ending = Ending::interrupted;
  }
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
  if (!found.is_degenerate || found.ridge > 0 || cost.budget.has_ended()) {
    return found;
  }
  const bool has_rested = found.refinement.ending != Ending::slow;
  if (has_rested || model.ridge) {
    acquit(cost, found, model.nonnegative, limits);
  }
  if (!found.is_degenerate || model.ridge || cost.budget.has_ended()) {
    return found;
  }
  CpFound tamed = with_ridge(taming_ridge);
  const auto loses_more_than = [&](double share) {
    Vector gradient;
    return !cost.budget.has_ended() &&
           std::sqrt(cost.evaluate_anyway(tamed.x, gradient) / cost.seen.squares) >
               (1 + share) * found.refinement.misfit;
  };
  // What drifts is held by far less, which spares weak components.
  constexpr double least_ridge = 2e-7;
  constexpr double suspicious_loss = 0.1;
  const double harmless_loss = limits.flat == trial_descent.flat ? suspicious_loss : 0.02;
  while (!cost.seen.is_complete() && tamed.ridge > least_ridge && loses_more_than(harmless_loss)) {
    tamed = with_ridge(tamed.ridge / 10);
  }
  if (!has_rested && loses_more_than(suspicious_loss)) {
    acquit(cost, found, model.nonnegative, limits);
  }
  if (!found.is_degenerate || (cost.budget.has_ended() && !(tamed.refinement.misfit < infinity))) {
    return found;
  }
  if (cost.seen.is_outgrown_by(Cancellation(cost.layout.grams(tamed.x)).model_squares)) {
    tamed.refinement.reject(
        "the model is far larger in the holes than the data are. Choose a lower rank, or "
        "nonnegative factors");
  }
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
  const auto is_better = [](const CpRank& higher, const CpRank& lower) {
    // Where most is noise, a true component gains less than the usual share.
    constexpr double mostly_noise = 0.5;
    constexpr double gain_in_noise = 0.998;
    return higher.error <= (lower.error > mostly_noise ? gain_in_noise : least_gain) * lower.error;
  };
  CpRank best;
  try {
    for (Index rank = 1; rank <= most && best.error > 10 * exact_fit; ++rank) {
      CpRank next = try_rank(rank, 1);
      // One poor start must not end the climb.
      if (!is_better(next, best) && model.starts > 1) {
        next = try_rank(rank, model.starts);
      }
      if (!is_better(next, best)) {
        break;
      }
      best = std::move(next);
    }
    // Nor may it have carried the climb past the true rank.
    while (best.rank > 1) {
      CpRank lower = try_rank(best.rank - 1, model.starts);
      if (is_better(best, lower) && lower.error > 10 * exact_fit) {
        break;
      }
      best = std::move(lower);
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
