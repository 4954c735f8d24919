// The part of the search that seeks an exact fit.
#include "estimate/factor_model.hpp"
#include "estimate/leftover.hpp"
#include "estimate/solution_bar.hpp"
#include "models/completion/scarce.hpp"
#include "models/completion/search.hpp"
#include "models/completion/tangent.hpp"

namespace eigenscape::detail {
namespace {

/// Scarce entries can mislead the test of the rank by this much, either way.
constexpr Index rank_doubt = 2;
/// About every other start aligns two blocks.
constexpr int other_starts = 5;
/// A component this weak, beside the first, may be one that was still dying away.
constexpr double idle_share = 1e-3;

}  // namespace

Candidate CompletionSearch::fade(Index rank, bool has_offsets, int start) {
  Candidate fit = begin(rank, has_offsets, start == 0, start);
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
bool CompletionSearch::settles(Candidate& fit) {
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
        plenty(fit.rank()) < ample_data) {
      // Rounding spreads over all entries, but a wrong minimum strains only a few.
      constexpr double strained = 25;
      const EntryTangent tangent(pattern(), *fit.als, std::nullopt, budget_);
      if (kurtosis(tangent.residual()) > strained ||
          solution_bound(tangent, {}, pipeline_.options().seed, budget_) > tolerable_error) {
        fit.loose.emplace();
      }
    }
    // An idle component could put any value in a hole.
    fit.is_rank_too_high = fit.weakest_share() < exact_misfit<double> && seen_.share_seen() < 1;
  }
  if (budget_.has_ended()) {
    fit.found.ending = Ending::interrupted;
  }
  return fit.is_settled();
}

/// Seeks an exact fit with more effort. `restarts` adds random starts, which may align blocks.
/// An attempt that ends inexact may still take the place of a `noisy` fit.
std::optional<Candidate> CompletionSearch::persevere(Index rank, bool restarts, Candidate* noisy) {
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
      if (noisy != nullptr) {
        challenge(*noisy, std::move(fit));
      }
    }
  }
  for (int start = 1; restarts && start <= other_starts && !budget_.has_ended(); ++start) {
    if (Candidate fit = fade(rank, false, start); fit.found.is_exact<double>()) {
      return fit;
    }
  }
  return std::nullopt;
}

/// An exact fit at the rank that is given, or else at the lowest of those near the one found.
std::optional<Candidate> CompletionSearch::persevere_near(Index rank, bool restarts,
                                                          Candidate* noisy) {
  const Index doubt = ranks_.given ? 0 : rank_doubt;
  for (Index tried = std::max<Index>(1, rank - doubt); tried <= rank + doubt; ++tried) {
    if (std::optional<Candidate> fit = persevere(tried, restarts, noisy)) {
      return fit;
    }
  }
  return std::nullopt;
}

/// An exact fit that is not unique may be a freak of the descent, or of too high a rank.
Candidate CompletionSearch::lowest_exact(Candidate fit) {
  while (!ranks_.given && fit.rank() > 1 && !budget_.has_ended() &&
         (fit.weakest_share() < idle_share || !settles(fit))) {
    const Index rank = fit.als->mean() ? fit.rank() : fit.rank() - 1;
    std::optional<Candidate> lower = fade(rank, false);
    lower = lower->found.is_exact<double>() ? std::move(lower) : persevere(rank, is_in_blocks());
    if (!lower) {
      break;
    }
    fit = *std::move(lower);
  }
  if (!settles(fit)) {
    if (std::optional<Candidate> other = persevere(fit.rank(), false); other && settles(*other)) {
      return *std::move(other);
    }
  }
  return fit;
}

}  // namespace eigenscape::detail
