// Makes one solution of the pairs from several stages.
#pragma once

#include "certificate/bounds.hpp"
#include "driver/deflation.hpp"

namespace eigenscape::detail {

/// Adds the settled pairs to the last run's, most wanted first. Returns whether one of them is
/// last.
template <Scalar T>
bool merge_settled(Solution<T>& solution, std::vector<Finding> pairs, Deflation<T>& deflation) {
  Findings<T>& found = solution.findings;
  const Index settled = std::ssize(pairs);
  pairs.insert(pairs.end(), found.pairs.begin(), found.pairs.end());
  // A settled pair's residual may point to a pair that a later stage has found close by.
  for (Index i = 0; i < settled; ++i) {
    double gap = infinity;
    for (Index j = i + 1; j < std::ssize(pairs); ++j) {
      const double apart = std::abs(pairs[i].value - pairs[j].value);
      gap = pairs[j].slack == pairs[i].slack ? gap : std::min(gap, apart);
    }
    pairs[i].floor += value_error(pairs[i].residual, gap);
  }
  found.pairs = std::move(pairs);
  const std::vector<Index> order = found.sort();
  solution.vectors = deflation.space().gather(deflation.locked_and(solution.vectors), order);
  return order.back() != found.count() - 1;
}

/// The probes were compared with the last run's last value, but a settled one ranks lower.
template <Scalar T>
void judge_against_settled(Findings<T>& found, const Finding& last_of_run) {
  const Finding& last = found.pairs.back();
  // The run's last value may lie a slack above a settled one that stays, and its bound another.
  const double reach = found.rank(last.value) + last.slack + 2 * last_of_run.slack;
  if (found.judgement.verdict != Verdict::saddle) {
    found.judgement.verdict = found.judgement.bound <= reach ? Verdict::tie : Verdict::undecided;
  }
}

/// An operator's long sums may lose more than the floor, and most on the very vectors found.
template <Scalar T>
void allow_for_opaque_products(Solution<T>& solution, const Measured<T>& A, Budget& budget) {
  Findings<T>& found = solution.findings;
  const double noise =
      noise_along<T>(WorkingMap<T>(A.map, A.scale, budget), solution.vectors) / A.scale;
  const double extra = std::max(0.0, noise - rounding_floor<T> * solution.norm);
  for (Finding& pair : found.pairs) {
    pair.noise = pair.is_fine ? 0 : extra;
    pair.floor += pair.noise;
    pair.slack += pair.noise;
  }
  if (found.pairs.back().noise > 0) {
    found.widen_bound(extra);
  }
}

}  // namespace eigenscape::detail
