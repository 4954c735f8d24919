#include "eigenscape/ranking.hpp"

#include <numbers>
#include <numeric>
#include <unordered_map>

#include "core/text.hpp"
#include "models/ranking/existence.hpp"
#include "models/ranking/phases.hpp"
#include "models/ranking/ranks.hpp"
#include "models/ranking/ridge.hpp"

namespace eigenscape {
namespace detail {
namespace {

/// Games that are nearly all ties still leave the scores in some doubt: as if so many of them
/// had been decided, and at least this share.
constexpr double doubted_ties = 2;
constexpr double least_dispersion = 0.05;

/// The z for which a standard normal lies within ±z with this chance.
double normal_multiple(double confidence) {
  double low = 0;
  for (double width = 8; width > epsilon<double>; width /= 2) {
    low += std::erfc((low + width) / std::numbers::sqrt2) > 1 - confidence ? width : 0;
  }
  return low;
}

void check_model(const RankingOptions& model) {
  if (!(model.confidence > 0 && model.confidence < 1)) {
    refuse("confidence is ", model.confidence, ". Choose it between 0 and 1, such as 0.95.");
  }
  if (const double ridge = model.ridge.value_or(0); !(ridge >= 0 && ridge <= 1e100)) {
    refuse("ridge is ", ridge, ". Choose it from 0 to 1e100, or leave it unset.");
  }
}

/// Whether a ridge is to be chosen for this cause.
bool needs_ridge(const std::string& cause, const RankingOptions& model, FitJob& job) {
  if (cause.empty() || model.chooses_ridge || model.ridge.value_or(0) > 0) {
    return model.chooses_ridge;
  }
  if (model.ridge) {
    refuse(cause,
           ", so the likelihood has no maximum. Leave the ridge unset, or give one above 0.");
  }
  job.notice(text(cause, ", so the likelihood has no maximum",
                  job.options().refine ? "; a ridge keeps the scores finite" : ""));
  return true;
}

/// Returns the ridge for the errors.
double refine(Likelihood& fit, bool chooses, const RankingOptions& model, Refinement& progress,
              FitJob& job) {
  const Games& games = fit.games;
  // A start that is worse than none comes from a rough vector on a long, thin graph.
  if (!(fit.cross_entropy(fit.point) < std::numbers::ln2 * games.total.games())) {
    std::ranges::fill(fit.point, 0);
  }
  fit.ridge = chooses ? first_ridge : fit.ridge;
  std::optional<Index> runaway = fit.minimise(progress, chooses);
  if (runaway && fit.ridge == 0) {
    const std::string cause = text(games.covariate_name(*runaway), " explains every upset");
    chooses = needs_ridge(cause, model, job);
    fit.ridge = first_ridge;
    std::ranges::fill(fit.point, 0);
    runaway = fit.minimise(progress);
  }
  if (runaway) {
    refuse(games.covariate_name(*runaway),
           games.covariates() > 1 ? ", perhaps with the others," : "",
           " tells the winner of every game in which it counts, so its effect has no finite "
           "estimate. Leave it out, or add games.");
  }
  return chooses ? choose_ridge(fit, progress, job) : fit.ridge;
}

/// A tie is nearer to its mean than a win or a loss, and so tells more. This is the share of the
/// variance that is left in each group, and then in all together.
Vector dispersions_of(const Likelihood& fit) {
  std::vector<Tally> tallies(fit.groups.sizes.size() + 1);
  Vector shares(tallies.size());
  fit.games.for_each(fit.point, [&](Index term, Index i, Index, double) {
    for (const Index at : {fit.groups.components[i], std::ssize(shares) - 1}) {
      tallies[at] += fit.games.terms[term];
      shares[at] += fit.curvatures[term];
    }
  });
  std::ranges::transform(tallies, shares, shares.begin(), [](const Tally& tally, double binary) {
    const double least = std::max(least_dispersion, doubted_ties / (doubted_ties + tally.games()));
    return tally.ties > 0 ? std::max(1 - tally.ties / 4 / binary, least) : 1;
  });
  return shares;
}

/// The lists of the result, in the order of the items' ids.
struct Bars {
  Vector errors;
  Standing standing;
};

std::optional<Bars> bars_of(Likelihood& fit, double multiple, FitJob& job) {
  std::optional<Covariance> covariance = covariance_of(fit, job);
  if (!covariance) {
    return std::nullopt;
  }
  const Vector dispersions = dispersions_of(fit);
  Vector multiples;
  for (const double dispersion : dispersions) {
    multiples.push_back(multiple * std::sqrt(dispersion));
  }
  Bars bars{covariance->variances, standing_of(fit, *covariance, multiples)};
  for (Index i = 0; i < std::ssize(bars.errors); ++i) {
    const double own =
        i < fit.games.items() ? dispersions[fit.groups.components[i]] : dispersions.back();
    bars.errors[i] = std::sqrt(own * bars.errors[i]);
  }
  return bars;
}

void list_items(const Likelihood& fit, const std::optional<Bars>& bars, double multiple,
                Ranking& result) {
  const Games& games = fit.games;
  const auto error = [&](Index i) { return bars ? bars->errors[i] : std::nan(""); };
  std::vector<Index> order(games.items());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](Index i) { return fit.point[i]; });
  for (const Index i : order) {
    const Index group = fit.groups.components[i];
    result.items.push_back(games.ids[i]);
    result.scores.push_back(fit.point[i]);
    result.errors.push_back(error(i));
    result.lower.push_back(fit.point[i] - multiple * error(i));
    result.upper.push_back(fit.point[i] + multiple * error(i));
    result.best_rank.push_back(1 + (bars ? bars->standing.ahead[i] : 0));
    result.worst_rank.push_back(fit.groups.sizes[group] - (bars ? bars->standing.behind[i] : 0));
    result.groups.push_back(group);
  }
  for (Index c = 0; c < games.covariates(); ++c) {
    result.coefficients.push_back(fit.point[games.items() + c] / games.units[c]);
    result.coefficient_errors.push_back(error(games.items() + c) / games.units[c]);
  }
}

}  // namespace
}  // namespace detail

Ranking ranking(const Comparisons& games, const FitOptions& options, const RankingOptions& model) {
  using namespace detail;
  check_model(model);
  FitJob job(options);
  const Games merged(games, job);
  const Forest groups(merged.pairs);
  refuse_confounded(merged, groups);
  if (groups.sizes.size() > 1) {
    job.notice(text("the items fall into ", groups.sizes.size(),
                    " groups that never meet, so scores and ranks compare only within a group"));
  }
  const bool chooses = needs_ridge(why_no_maximum(merged, groups), model, job);

  Ranking result;
  Likelihood fit(merged, groups, job.budget());
  fit.ridge = model.ridge.value_or(0);
  Refinement progress{.method = "newton"};
  const double multiple = normal_multiple(model.confidence);
  std::optional<Bars> bars;
  try {
    result.spectral = start_from_phases(merged, groups, fit.point, job);
    fit.centre(fit.point);
    const double ridge_of_errors =
        options.refine ? refine(fit, chooses, model, progress, job) : fit.ridge;
    result.ridge = std::exchange(fit.ridge, ridge_of_errors);
    fit.linearise();
    bars = bars_of(fit, multiple, job);
    if (!bars) {
      progress.reject("rounding hides the errors, as the weights differ too much. Give a ridge");
    }
  } catch (const Interruption&) {
    progress.ending = Ending::interrupted;
    result.ridge = std::max(result.ridge, fit.ridge);
  }
  list_items(fit, bars, multiple, result);
  progress.misfit = fit.cross_entropy(fit.point) / merged.total.games();
  result.report = job.conclude(progress, text("a mean log loss of ", digits(progress.misfit, 4)));
  return result;
}

std::vector<double> Ranking::predict(std::span<const Index> first, std::span<const Index> second,
                                     MatrixRef<double> covariates) const {
  using namespace detail;
  check_same_length(first, second, "comparison");
  if (covariates.cols != 0 && covariates.cols != std::ssize(coefficients)) {
    refuse("the ranking has ", coefficients.size(), " covariates, but ", covariates.cols,
           " are given. Pass the same columns, or none.");
  }
  units_of_covariates(covariates, std::ssize(first));
  std::unordered_map<Index, std::pair<double, Index>> known(items.size());
  for (std::size_t at = 0; at < items.size(); ++at) {
    known[items[at]] = {scores[at], groups[at]};
  }
  const auto about = [&](Index id) {
    const auto found = known.find(id);
    return found == known.end() ? std::pair<double, Index>(0, -1) : found->second;
  };
  std::vector<double> wins(first.size());
  for (Index e = 0; e < std::ssize(wins); ++e) {
    const auto [a, own_group] = about(first[e]);
    const auto [b, other_group] = about(second[e]);
    double u = a - b;
    for (Index c = 0; c < covariates.cols; ++c) {
      u += covariates(e, c) * coefficients[c];
    }
    const bool are_apart = own_group != other_group && std::min(own_group, other_group) >= 0;
    wins[e] = are_apart && ridge == 0 ? std::nan("") : chances(u).first;
  }
  return wins;
}

}  // namespace eigenscape
