// The part of the search for entries that lie in blocks or in a band.
#include "models/completion/scarce.hpp"
#include "models/completion/search.hpp"
#include "models/completion/tangent.hpp"

namespace eigenscape::detail {

/// The fit without offsets or a ridge that lies near one of a higher rank.
std::optional<Candidate> CompletionSearch::truncated(const Candidate& higher, Index rank) {
  const Matrix<double> X = whole_factors(*higher.als);
  if (X.cols() > std::min(seen_.height, seen_.width) || budget_.has_ended()) {
    return std::nullopt;
  }
  Candidate fit = begin(rank, false, false);
  fit.path->drop_ridge();
  set_factors(*fit.als, orthogonalised(X, stacking_of(seen_)));
  constexpr Index patience = 2;
  fit.found = finish_by_newton(*fit.als, pattern(), fit.path->outcome(Ending::stationary, infinity),
                               patience, pipeline_.tol(), budget_);
  return fit;
}

/// Further components can hide a twist between blocks, and then predict nothing across them.
void CompletionSearch::untwist(Candidate& fit) {
  constexpr Index most_idle = 3;
  if (ranks_.given || model_.ridge || fit.found.is_final<double>() ||
      fit.found.misfit > misaligned_misfit || !is_in_blocks()) {
    return;
  }
  const Index lowest = std::max<Index>(1, fit.rank() - most_idle);
  for (Index rank = fit.rank() - 1; rank >= lowest; --rank) {
    if (std::optional<Candidate> lower = truncated(fit, rank)) {
      challenge(fit, *std::move(lower));
    }
  }
}

/// Whether the blocks of an inexact fit are tied to each other, and aligned.
void CompletionSearch::test_blocks(Candidate& fit) {
  // With fewer entries, most patterns are loose at this rank, and the ridge is meant to tie them.
  constexpr double fewest_entries = 2;
  if (fit.loose || model_.ridge || plenty(fit.rank()) < fewest_entries || !is_in_blocks()) {
    return;
  }
  const auto lines = find_loose_blocks(pattern(), *fit.als, pipeline_.options(), budget_);
  if (!lines[row_side].empty() || !lines[column_side].empty()) {
    fit.loose = {false, true, lines};
    return;
  }
  // A twisted fit passes for noise, unless a higher rank shows how little noise there is.
  constexpr double far_better = 0.7;
  constexpr double far_closer = 0.3;
  if (ranks_.given && fit.found.ending == Ending::stationary && fit.rank() < ranks_.highest) {
    const Candidate higher = begin(fit.rank() + 1, model_.offsets, false);
    const Refinement lifted = higher.path->choose_ridge();
    if (std::optional<Candidate> lower = truncated(higher, fit.rank())) {
      challenge(fit, *std::move(lower));
    }
    if (lifted.misfit < far_closer * fit.found.misfit ||
        higher.path->validation_error() < far_better * fit.path->validation_error()) {
      fit.found.reject(
          "a higher rank fits far better, so this is a wrong minimum or too low a rank. Supply "
          "entries between the blocks, or raise the rank");
    }
  }
}

bool CompletionSearch::is_in_blocks() {
  if (!is_in_blocks_) {
    is_in_blocks_ = has_bottleneck(pattern(), pipeline_.options().seed, budget_);
  }
  return *is_in_blocks_;
}

}  // namespace eigenscape::detail
