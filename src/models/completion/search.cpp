#include "models/completion/search.hpp"

#include "core/text.hpp"
#include "estimate/confirm.hpp"
#include "estimate/leftover.hpp"
#include "estimate/solution_bar.hpp"
#include "models/completion/scarce.hpp"
#include "models/completion/spread.hpp"
#include "models/completion/tangent.hpp"
#include "models/completion/units.hpp"

namespace eigenscape::detail {
namespace {

/// Validation holds out a tenth of the entries, but has no use for more than this many.
constexpr double most_held_out = 1e5;
constexpr Index fewest_to_validate = 30;
/// With a ridge that is given, entries are held out only to scale the intervals.
constexpr Index fewest_to_calibrate = 2000;
/// A mean and offsets stand in for up to this many components.
constexpr Index ranks_in_offsets = 2;
/// Scarce entries can mislead the test of the rank by this much, either way.
constexpr Index rank_doubt = 2;
/// Many weak components can help together where none stands out, so the rank is doubled between
/// these limits, and counts once the held-out error has fallen by this factor. From then on
/// only a rise by the second factor ends the search.
constexpr Index first_doubled = 4;
constexpr Index last_doubled = 64;
constexpr double worth_doubling = 0.998;
constexpr double patience = 1.004;
/// Held-out entries that err by this factor more than fitted ones show that ignorance, and not
/// noise, may be what is left. Then an exact fit is sought with more effort.
constexpr double suspect_overfit = 1.35;

/// Below this misfit, Newton's steps may make a fit exact.
constexpr double nearly_exact = 1e-2;
/// Blocks that are fitted, but mirrored against each other, leave less than this misfit. About
/// every other start aligns them.
constexpr double misaligned_misfit = 0.1;
constexpr int other_starts = 5;
/// A component this weak, beside the first, may be one that was still dying away.
constexpr double idle_share = 1e-3;

/// The weakest component, over the strongest.
double weakest_share(const Als& als) {
  const Matrix<double> F =
      balanced<double>(als.factor(row_side), als.factor(column_side), 1, false).left;
  return std::pow(column_norm(F, F.cols() - 1) / column_norm(F, 0), 2);
}

/// A leading vector may lie in one block alone, which leaves the others nothing to grow from.
void spread_over_blocks(Als& als, std::uint64_t seed) {
  const auto lines = static_cast<double>(als.seen().height + als.seen().width);
  const double size = 2 * std::sqrt(als.penalty({1}) / lines / static_cast<double>(als.rank()));
  RandomColumns random{seed, Stream::refinement};
  for (const Side side : {row_side, column_side}) {
    const View<double> F = als.factor(side);
    for (Index s = 0; s < F.cols; ++s) {
      const RandomColumn draws(random.take(1), 0);
      for (Index i = 0; i < F.rows; ++i) {
        F(i, s) += size * draws.at<double>(i);
      }
    }
  }
}

/// Many components that fade out, as in a picture: the ridge and not the rank limits the fit, which
/// makes its problem convex.
bool has_long_tail(const Als& als) { return als.rank() >= 8 && weakest_share(als) < 0.05; }

}  // namespace

CompletionSearch::CompletionSearch(Observations& seen, const CompletionOptions& model,
                                   RankLimits ranks, bool mixed_units, Pipeline<double>& pipeline)
    : seen_(seen),
      model_(model),
      ranks_(ranks),
      mixed_units_(mixed_units),
      pipeline_(pipeline),
      budget_(pipeline.budget()) {
  if (seen.is_symmetric) {
    mirrored_ = seen.two_sided(std::vector(2 * seen.rows, true));
  }
}

double CompletionSearch::plenty(Index rank) const {
  return static_cast<double>(seen_.count) /
         unknowns_of_rank<double>(rank, seen_.height, seen_.width, seen_.is_symmetric);
}

Candidate CompletionSearch::run() {
  if (!pipeline_.options().refine) {
    Candidate fit = begin(ranks_.given, false);
    fit.found = fit.path->outcome(Ending::stationary, infinity);
    return fit;
  }
  Candidate fit = search();
  if (fit.found.is_exact<double>() && model_.ridge.value_or(0) == 0) {
    fit = lowest_exact(std::move(fit));
  }
  is_settled(fit);
  confirm(fit);
  const bool has_offsets = fit.als->mean().has_value();
  if ((!is_warm_start_final_ || has_offsets != surrogate_has_offsets_) && !budget_.has_ended()) {
    warm_start(fit.rank(), has_offsets, true);
  }
  return fit;
}

Candidate CompletionSearch::search() {
  const bool must_be_exact = model_.ridge == 0.0;
  if (!must_be_exact && (model_.ridge || plenty(ranks_.given.value_or(1)) <= 1)) {
    return regularise(1);
  }
  Candidate plain = ranks_.given ? fade(*ranks_.given, false) : climb(1, false);
  if (plain.found.is_final<double>()) {
    return plain;
  }
  const Index rank = plain.rank();
  if (must_be_exact || seen_.count < fewest_to_validate) {
    if (std::optional<Candidate> exact = persevere_near(rank)) {
      return *std::move(exact);
    }
    if (plain.found.ending == Ending::stationary && plenty(rank) < ample_data) {
      plain.found.reject(
          "no exact fit was found, and the entries are too few to go without a ridge. Leave the "
          "ridge out");
    }
    return must_be_exact ? std::move(plain) : regularise(rank);
  }
  Candidate fit = regularise(rank);
  if (budget_.has_ended() && !(fit.found.misfit < 2 * plain.found.misfit)) {
    return plain;
  }
  may_be_misaligned_ =
      !fit.found.is_final<double>() &&
      (fit.found.misfit < nearly_exact / 10 ||
       ((fit.found.misfit < misaligned_misfit || seen_.groups() > 1) && is_in_blocks()));
  if (fit.found.is_final<double>() ||
      (fit.path->overfit() < suspect_overfit && !may_be_misaligned_)) {
    return fit;
  }
  if (may_be_misaligned_ && rank <= fit.rank()) {
    // Offsets have lifted the fit to a higher rank, where it may have left a wrong minimum.
    const Stacking shape{seen_.height, seen_.width, false};
    const Matrix<double> X = whole_factors(*fit.als);
    if (X.cols() <= std::min(seen_.height, seen_.width)) {
      const Matrix<double> Y = orthogonalised(X, shape);
      copy_rows<double>(plain.als->factor(row_side), shape.left(Y.view()).columns(0, rank));
      copy_rows<double>(plain.als->factor(column_side), shape.right(Y.view()).columns(0, rank));
      plain.found = finish_by_newton(*plain.als, pattern(), fit.found, 2, pipeline_.tol(), budget_);
      if (plain.found.is_exact<double>()) {
        return plain;
      }
    }
  }
  if (std::optional<Candidate> exact = persevere_near(rank)) {
    return *std::move(exact);
  }
  return fit;
}

/// Held-out entries cannot tell noise from a wrong minimum. But the fewer the entries, the less
/// they may be overfitted: the limits lie below what failures on noiseless draws have shown.
void CompletionSearch::confirm(Candidate& fit) {
  const double entries = plenty(fit.rank());
  const bool is_at_threshold = entries > 1 && entries < 1.4;
  const double most = is_at_threshold ? 1.45 : entries < 1.9 ? 2.2 : 12 / entries;
  if (fit.found.ending == Ending::stationary && !fit.found.is_exact<double>() &&
      entries < ample_data && fit.path->overfit() > most &&
      !(has_long_tail(*fit.als) && !(is_at_threshold && ranks_.given))) {
    fit.found.reject(too_few_to_confirm(entries) + ", or give the ridge");
  }
  // With fewer entries, most patterns are loose at this rank, and the ridge is meant to tie them.
  constexpr double fewest_for_blocks = 2;
  if (!fit.loose && !model_.ridge && entries >= fewest_for_blocks && is_in_blocks()) {
    const auto lines = find_loose_blocks(pattern(), *fit.als, pipeline_.options(), budget_);
    if (!lines[row_side].empty() || !lines[column_side].empty()) {
      fit.loose = {false, true, lines};
    }
  }
  if (budget_.has_ended()) {
    fit.found.ending = Ending::interrupted;
  }
}

bool CompletionSearch::is_in_blocks() {
  if (!is_in_blocks_) {
    is_in_blocks_ = has_bottleneck(pattern(), pipeline_.options().seed, budget_);
  }
  return *is_in_blocks_;
}

Eigenpairs<double>& CompletionSearch::warm_start(std::optional<Index> rank, bool has_offsets,
                                                 bool is_final) {
  surrogate_.reset();
  surrogate_ = std::make_unique<CompletionSurrogate>(
      seen_, has_offsets && baseline_ ? &*baseline_ : nullptr, pipeline_.options().surrogate);
  surrogate_has_offsets_ = has_offsets;
  is_warm_start_final_ = is_final;
  Eigenpairs<double>& pairs = is_final ? pipeline_.warm_start(*surrogate_, rank, ranks_.exact)
                                       : pipeline_.trial_start(*surrogate_, rank.value_or(1));
  surrogate_->settle(pairs);
  return pairs;
}

/// Starts the factors at X|θ|^½.
Candidate CompletionSearch::begin(std::optional<Index> wanted, bool has_offsets, bool is_first) {
  const Baseline* baseline = has_offsets && baseline_ ? &*baseline_ : nullptr;
  const Eigenpairs<double>& pairs =
      warm_start(wanted, has_offsets, is_first && (ranks_.given || !pipeline_.options().refine));
  const Index rank = pairs.vectors.cols();
  const double top =
      std::max({pairs.values.front(), -pairs.values.back(), 1e-8 * seen_.unit}) / seen_.unit;
  auto als = std::make_unique<Als>(
      seen_, rank, baseline != nullptr ? std::optional(baseline->mean) : std::nullopt);
  for (const Side side : {row_side, column_side}) {
    const Range lines = seen_.lines(side);
    for (Index j = 0; j < rank; ++j) {
      const double size = std::max(std::abs(pairs.values[j]) / seen_.unit, 1e-4 * top);
      const double length = std::sqrt(seen_.is_symmetric ? size : 2 * size);
      for (Index i = 0; i < lines.size(); ++i) {
        als->factor(side)(i, j) = length * pairs.vectors(lines.first + i, j);
      }
    }
    for (Index i = 0; baseline != nullptr && i < lines.size(); ++i) {
      als->offsets(side)(i, 0) = baseline->offsets[side][i];
    }
  }
  auto path = std::make_unique<RidgePath>(*als, top * seen_.share_seen(), baseline, pipeline_.tol(),
                                          budget_);
  return {std::move(als), std::move(path)};
}

void CompletionSearch::note(const Candidate& fit) {
  if (!ranks_.given) {
    const double error = fit.path->validation_error() * seen_.unit;
    trials_.push_back(
        {fit.rank(), fit.found.misfit, std::isfinite(error) ? std::optional(error) : std::nullopt});
  }
}

Candidate CompletionSearch::fade(Index rank, bool has_offsets, int start) {
  Candidate fit = begin(rank, has_offsets, start == 0);
  if (start > 0) {
    spread_over_blocks(*fit.als, pipeline_.options().seed + start);
  }
  fit.found = fit.path->fade_away(model_.ridge == 0.0);
  // Alternating steps can creep so slowly that what is left looks like noise.
  if (!has_offsets && !fit.found.is_final<double>() && fit.found.misfit < nearly_exact) {
    fit.found = finish_by_newton(*fit.als, pattern(), fit.found, 2, pipeline_.tol(), budget_);
  }
  note(fit);
  return fit;
}

/// Raises the rank until the fit is exact, or leaves only noise.
Candidate CompletionSearch::climb(Index rank, bool has_offsets) {
  const Index most = std::min(ranks_.exact, ranks_.highest);
  Candidate fit = fade(rank, has_offsets);
  while (!fit.found.is_final<double>() && fit.rank() < most) {
    rank = fit.rank();
    const Index more = find_leftover(EntryTangent(pattern(), *fit.als, std::nullopt, budget_),
                                     std::min(std::max(rank, rank_doubt), most - rank),
                                     pipeline_.options().seed, budget_)
                           .count;
    if ((more == 0 && has_offsets) || budget_.has_ended()) {
      break;
    }
    Candidate next = fade(rank + std::max<Index>(1, more), has_offsets);
    if (budget_.has_ended() && !(next.found.misfit < fit.found.misfit)) {
      break;
    }
    if (more == 0 && !next.found.is_final<double>() &&
        !is_gain_beyond_noise(fit.found.misfit, next.found.misfit, 1 - 1 / plenty(rank),
                              1 / plenty(rank + 1) - 1 / plenty(rank))) {
      break;
    }
    fit = std::move(next);
  }
  fit.found.ending = budget_.has_ended() ? Ending::interrupted : fit.found.ending;
  return fit;
}

/// Tests an exact fit once. Returns whether there is no reason to look further.
bool CompletionSearch::is_settled(Candidate& fit) {
  if (fit.found.is_exact<double>() && !fit.loose) {
    // A line with barely enough entries magnifies what is left of the misfit.
    constexpr double magnification = 1e4;
    if (!fit.als->mean() && plenty(fit.rank()) < ample_data) {
      fit.found = finish_by_newton(*fit.als, pattern(), fit.found, 2,
                                   pipeline_.tol() / magnification, budget_);
      fit.found.ending = fit.found.misfit <= pipeline_.tol() ? Ending::target : fit.found.ending;
    }
    fit.loose =
        find_loose_lines(pattern(), *fit.als, fit.found.misfit, pipeline_.options(), budget_);
    // Several such lines in a chain can hide a wrong minimum in a misfit that will not fall
    // further.
    if (fit.loose->is_unique() && fit.found.misfit > pipeline_.tol() &&
        plenty(fit.rank()) < ample_data &&
        solution_bound(EntryTangent(pattern(), *fit.als, std::nullopt, budget_), 1,
                       pipeline_.options().seed, budget_) > tolerable_error) {
      fit.loose.emplace();
    }
    // An idle component could put any value in a hole.
    fit.is_rank_too_high = weakest_share(*fit.als) < exact_misfit<double> && seen_.share_seen() < 1;
  }
  if (budget_.has_ended()) {
    fit.found.ending = Ending::interrupted;
  }
  return fit.loose ? fit.loose->is_rest_unique || budget_.has_ended()
                   : fit.found.is_final<double>();
}

std::optional<Candidate> CompletionSearch::persevere(Index rank) {
  if (plenty(rank) <= 1 || rank > ranks_.highest) {
    return std::nullopt;
  }
  // Other fits succeed with ample entries, and the first cooling with twice the unknowns.
  for (const auto& [cooling, most_plenty] : {std::pair{0.97, ample_data}, {0.99, 2.0}}) {
    if (plenty(rank) <= most_plenty && !budget_.has_ended()) {
      Candidate fit = begin(rank, false, false);
      fit.path->drop_ridge();
      fit.found = fit_scarce_entries(*fit.als, pattern(), cooling, pipeline_.tol(), budget_);
      if (fit.found.is_exact<double>()) {
        note(fit);
        return fit;
      }
    }
  }
  for (int start = 1; may_be_misaligned_ && start <= other_starts && !budget_.has_ended();
       ++start) {
    if (Candidate fit = fade(rank, false, start); fit.found.is_exact<double>()) {
      return fit;
    }
  }
  return std::nullopt;
}

/// An exact fit at the rank that is given, or else at the lowest of those near the one found.
std::optional<Candidate> CompletionSearch::persevere_near(Index rank) {
  const Index doubt = ranks_.given ? 0 : rank_doubt;
  for (Index tried = std::max<Index>(1, rank - doubt); tried <= rank + doubt; ++tried) {
    if (std::optional<Candidate> fit = persevere(tried)) {
      return fit;
    }
  }
  return std::nullopt;
}

/// An exact fit that is not unique may be a freak of the descent, or of too high a rank.
Candidate CompletionSearch::lowest_exact(Candidate fit) {
  while (!ranks_.given && fit.rank() > 1 && !budget_.has_ended() &&
         (weakest_share(*fit.als) < idle_share || !is_settled(fit))) {
    const Index rank = fit.als->mean() ? fit.rank() : fit.rank() - 1;
    std::optional<Candidate> lower = fade(rank, false);
    lower = lower->found.is_exact<double>() ? std::move(lower) : persevere(rank);
    if (!lower) {
      break;
    }
    fit = *std::move(lower);
  }
  if (!is_settled(fit)) {
    if (std::optional<Candidate> other = persevere(fit.rank()); other && is_settled(*other)) {
      return *std::move(other);
    }
  }
  return fit;
}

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
    baseline_ = Baseline::of(seen_, !mixed_units_);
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
  fit.log_error = mean_log_error(*fit.als);
  fit.spread = spread_of(*fit.als, fit.path->ridges());
  fit.found = fit.path->settle_on_all();
  return fit;
}

}  // namespace eigenscape::detail
