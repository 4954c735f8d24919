#include "models/completion/search.hpp"

#include "estimate/confirm.hpp"
#include "estimate/solution_bar.hpp"
#include "models/completion/tangent.hpp"

namespace eigenscape::detail {
namespace {

/// Held-out entries that err by this factor more than fitted ones show that ignorance, and not
/// noise, may be what is left. Then an exact fit is sought with more effort.
constexpr double suspect_overfit = 1.35;

/// Many components that fade out, as in a picture: the ridge and not the rank limits the fit, which
/// makes its problem convex.
bool has_long_tail(const Candidate& fit) {
  constexpr Index many = 8;
  constexpr double faded = 0.05;
  return fit.rank() >= many && fit.weakest_share() < faded;
}

/// A leading vector may lie in one block alone, which leaves the others nothing to grow from. This
/// adds noise, as a share of the factors' size.
void spread_over_blocks(Als& als, double share, std::uint64_t seed) {
  const auto lines = static_cast<double>(als.seen().height + als.seen().width);
  const double size = share * std::sqrt(als.penalty({1}) / lines / static_cast<double>(als.rank()));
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

}  // namespace

CompletionSearch::CompletionSearch(Observations& seen, const CompletionOptions& model,
                                   RankLimits ranks, Adaptation columns, Pipeline<double>& pipeline)
    : seen_(seen),
      model_(model),
      ranks_(ranks),
      columns_(columns),
      pipeline_(pipeline),
      budget_(pipeline.budget()),
      groups_(seen.groups()) {
  if (seen.is_symmetric) {
    mirrored_ = seen.two_sided(std::vector(2 * seen.rows, true));
  }
}

double CompletionSearch::plenty(Index rank) const {
  return static_cast<double>(seen_.count) /
         unknowns_of_rank<double>(rank, seen_.height, seen_.width, seen_.is_symmetric);
}

double Candidate::weakest_share() const {
  const Matrix<double> F =
      balanced<double>(als->factor(row_side), als->factor(column_side), 1, false).left;
  return std::pow(column_norm(F, F.cols() - 1) / column_norm(F, 0), 2);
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
  settles(fit);
  untwist(fit);
  test_for_overfit(fit);
  test_blocks(fit);
  if (budget_.has_ended()) {
    fit.found.ending = Ending::interrupted;
  } else if (const bool has_offsets = fit.als->mean().has_value();
             final_has_offsets_ != has_offsets) {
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
    if (std::optional<Candidate> exact = persevere_near(rank, groups_ > 1)) {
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
  const bool may_be_misaligned =
      !fit.found.is_final<double>() &&
      (fit.found.misfit < nearly_exact / 10 ||
       ((fit.found.misfit < misaligned_misfit || groups_ > 1) && is_in_blocks()));
  if (fit.found.is_final<double>() ||
      (fit.path->overfit() < suspect_overfit && !may_be_misaligned)) {
    return fit;
  }
  if (may_be_misaligned && rank <= fit.rank()) {
    // Offsets have lifted the fit to a higher rank, where it may have left a wrong minimum.
    if (std::optional<Candidate> lower = truncated(fit, rank)) {
      if (lower->found.is_exact<double>()) {
        return *std::move(lower);
      }
      challenge(fit, *std::move(lower));
    }
  }
  if (std::optional<Candidate> exact = persevere_near(rank, may_be_misaligned, &fit)) {
    return *std::move(exact);
  }
  return fit;
}

void CompletionSearch::reject_as_scarce(Candidate& fit) const {
  fit.found.reject(too_few_to_confirm(plenty(fit.rank())) + ", or give the ridge");
}

/// Held-out entries cannot tell noise from a wrong minimum. But the fewer the entries, the less
/// they may be overfitted: the limits lie below what failures on noiseless draws have shown.
void CompletionSearch::test_for_overfit(Candidate& fit) const {
  struct Limit {
    double below;  ///< In entries for each unknown.
    double overfit;
  };
  constexpr Limit at_threshold{1.4, 1.45};
  constexpr Limit scarce{enough_to_cool, 2.2};
  constexpr Limit moderate{enough_to_trust, 4};  // At its end, and more in proportion before.
  const double entries = plenty(fit.rank());
  const bool is_at_threshold = entries > 1 && entries < at_threshold.below;
  const double most = is_at_threshold          ? at_threshold.overfit
                      : entries < scarce.below ? scarce.overfit
                                               : moderate.overfit * moderate.below / entries;
  if (fit.found.ending == Ending::stationary && !fit.found.is_exact<double>() &&
      entries < moderate.below && fit.path->overfit() > most &&
      !(has_long_tail(fit) && !(is_at_threshold && ranks_.given))) {
    reject_as_scarce(fit);
  }
}

void CompletionSearch::test_for_strain(Candidate& fit) {
  constexpr double fewest_to_skip = 2.5;
  constexpr double close_misfit = 0.1;
  constexpr double strained = 6;  // Gaussian noise leaves a kurtosis of 3 to 4.
  const double entries = plenty(fit.rank());
  if (pipeline_.options().refine && !model_.ridge && fit.found.ending == Ending::stationary &&
      !fit.found.is_exact<double>() && fit.found.misfit < close_misfit &&
      entries < fewest_to_skip && !has_long_tail(fit) &&
      kurtosis(EntryTangent(pattern(), *fit.als, std::nullopt, budget_).residual()) > strained) {
    reject_as_scarce(fit);
  }
}

Eigenpairs<double> CompletionSearch::warm_start(std::optional<Index> rank, bool has_offsets,
                                                bool is_final) {
  if (is_final || !final_has_offsets_) {
    surrogate_.reset();
  }
  auto surrogate = std::make_unique<CompletionSurrogate>(
      seen_, has_offsets && baseline_ ? &*baseline_ : nullptr, pipeline_.options().surrogate);
  Eigenpairs<double> pairs;
  if (is_final) {
    final_has_offsets_ = has_offsets;
    Eigenpairs<double>& kept = pipeline_.warm_start(*surrogate, rank, ranks_.exact);
    surrogate->settle(kept);
    pairs = kept;
  } else {
    surrogate->settle(pairs = pipeline_.trial_start(*surrogate, rank.value_or(1)));
  }
  if (!surrogate_) {
    surrogate_ = std::move(surrogate);
  }
  return pairs;
}

/// Starts the factors at X|θ|^½, or far from there for a later `start`.
Candidate CompletionSearch::begin(std::optional<Index> given, bool has_offsets, bool is_first,
                                  int start) {
  const Baseline* baseline = has_offsets && baseline_ ? &*baseline_ : nullptr;
  const Eigenpairs<double> pairs =
      warm_start(given, has_offsets, is_first && (ranks_.given || !pipeline_.options().refine));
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
  if (start > 0 || (groups_ > 1 && pipeline_.options().refine)) {
    constexpr double far = 2;
    constexpr double near = 0.3;
    spread_over_blocks(*als, start > 0 ? far : near, pipeline_.options().seed + start);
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

}  // namespace eigenscape::detail
