// The part of the search that judges by held-out entries.
#include "core/text.hpp"
#include "models/completion/search.hpp"
#include "models/completion/spread.hpp"
#include "models/completion/tangent.hpp"
#include "models/completion/units.hpp"

namespace eigenscape::detail {
namespace {

/// Validation holds out a tenth of the entries, but has no use for more than this many.
constexpr double most_held_out = 1e5;
/// With a ridge that is given, entries are held out only to scale the intervals.
constexpr Index fewest_to_calibrate = 2000;
/// A mean and offsets stand in for up to this many components.
constexpr Index ranks_in_offsets = 2;
/// Many weak components can help together where none stands out, so the rank is doubled between
/// these limits, and counts once the held-out error has fallen by this factor. From then on
/// only a rise by the second factor ends the search.
constexpr Index first_doubled = 4;
constexpr Index last_doubled = 64;
constexpr double worth_doubling = 0.998;
constexpr double patience = 1.004;

/// Takes what the held-out entries show, and then fits them too.
void conclude(Candidate& fit) {
  fit.log_error = mean_log_error(*fit.als);
  fit.spread = spread_of(*fit.als, fit.path->ridges());
  fit.found = fit.path->settle_on_all();
}

}  // namespace

Candidate CompletionSearch::validated(Index rank) {
  Candidate fit = begin(rank, model_.offsets);
  fit.found = fit.path->choose_ridge();
  note(fit);
  return fit;
}

Candidate CompletionSearch::best_validated(Index rank) {
  const Index most =
      std::min({last_doubled, ranks_.highest, std::min(seen_.height, seen_.width) / 2});
  Candidate best = validated(rank);
  // Noise of uneven size stands out from that of random signs, but predicts nothing.
  while (!ranks_.given && best.rank() > 1 && !best.found.is_final<double>()) {
    Candidate next = validated(best.rank() - std::max<Index>(1, best.rank() / 8));
    if (budget_.has_ended() ||
        best.path->validation_error() < worth_doubling * next.path->validation_error()) {
      break;
    }
    best = std::move(next);
  }
  const double first_error = best.path->validation_error();
  for (Index tried = best.rank();
       !ranks_.given && tried < most && !best.found.is_final<double>() && !budget_.has_ended();) {
    tried = std::min(most, std::max(first_doubled, 2 * tried));
    Candidate next = validated(tried);
    const double error = next.path->validation_error();
    if (!(error < (best.path->validation_error() < first_error ? patience : 1) *
                      best.path->validation_error())) {
      break;
    }
    if (error < std::min(worth_doubling * first_error, best.path->validation_error())) {
      best = std::move(next);
    }
  }
  return best;
}

/// `climbed` is the rank that the entries have shown without offsets.
Candidate CompletionSearch::regularise(Index climbed) {
  const bool validates = seen_.count >= fewest_to_validate && !(model_.ridge && ranks_.given);
  if (!model_.ridge && !validates) {
    refuse(plenty(ranks_.given.value_or(1)) > 1
               ? "no matrix of that rank was found to fit the entries exactly"
               : "the entries do not outnumber the unknowns of that rank",
           ", and choosing a ridge takes ", fewest_to_validate, " of them, not ", seen_.count,
           ". Give the ridge, or supply more entries.");
  }
  const bool holds_out = validates || seen_.count >= fewest_to_calibrate;
  if (holds_out) {
    seen_.hold_out(std::min(0.1, most_held_out / static_cast<double>(seen_.count)),
                   pipeline_.options().seed);
  }
  if (model_.offsets) {
    baseline_ = Baseline::of(seen_, columns_);
  }
  Index rank = ranks_.given.value_or(climbed);
  if (!ranks_.given && (model_.offsets || model_.ridge)) {
    Candidate fit = climb(std::max<Index>(1, climbed - ranks_in_offsets), model_.offsets);
    if ((fit.found.is_final<double>() && !model_.ridge) || budget_.has_ended()) {
      return fit;
    }
    rank = fit.rank();
  }
  Candidate fit = validates ? best_validated(rank) : Candidate{};
  if (model_.ridge) {
    fit = begin(validates ? fit.rank() : rank, model_.offsets);
    fit.als->hold_out(holds_out);
    fit.found = fit.path->fit_at(*model_.ridge / seen_.unit);
    if (!holds_out) {
      return fit;
    }
  }
  conclude(fit);
  return fit;
}

/// A fading ridge can end in a poor minimum, if the entries are scarce or in blocks. The rival is a
/// fit of all entries without a ridge, and takes over if it predicts better once it has one.
void CompletionSearch::challenge(Candidate& holder, Candidate rival) {
  // The rival's basin was found with the held-out entries, which flatters it.
  constexpr double clear_gain = 0.8;
  const double needed = rival.rank() < holder.rank() ? 1 : clear_gain;
  set_factors(*rival.als, orthogonalised(regressors_of(*rival.als), stacking_of(seen_)));
  rival.found = rival.path->choose_ridge_from_below();
  if (budget_.has_ended() ||
      !(rival.path->validation_error() < needed * holder.path->validation_error())) {
    return;
  }
  note(rival);
  conclude(rival);
  // For that reason too, it cannot clear the holder of a doubt where cooling itself may fail, and
  // must overfit less than the holder might.
  constexpr double most_overfit = 4;
  const double entries = plenty(rival.rank());
  test_for_overfit(holder);
  if (holder.found.ending == Ending::rejected && entries < enough_to_cool) {
    rival.found.reject(holder.found.objection);
  } else if (entries < enough_to_trust && rival.path->overfit() > most_overfit) {
    reject_as_scarce(rival);
  }
  holder = std::move(rival);
}

}  // namespace eigenscape::detail
