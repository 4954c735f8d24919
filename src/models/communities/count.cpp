#include "models/communities/count.hpp"

namespace eigenscape::detail {
namespace {

/// A vector on a smaller share of the edges marks a dangling tree or clique. It is a third of what
/// each of `most_suggested` equal groups has.
constexpr double stray_share = 0.005;

/// The noise is judged by this many spacings, which together span little of its edge.
constexpr Index bulk_spacings = 8;
constexpr double bulk_span = 0.15;
/// At the edge of a random spectrum, a gap is seldom so many times the spacings after it.
constexpr double outlier_spacings = 7;
/// Sparse noise reaches a little past the semicircle.
constexpr double edge_allowance = 1.1;

/// Whether the values after the k-th are dense noise, from which the k-th stands clear.
bool ends_at_noise(const std::vector<double>& values, Index k, double noise_edge) {
  if (k + bulk_spacings >= std::ssize(values)) {
    return false;
  }
  const double span = values[k] - values[k + bulk_spacings];
  return values[k] < edge_allowance * noise_edge && span < bulk_span * values[k] &&
         values[k - 1] - values[k] > outlier_spacings * span / bulk_spacings;
}

SuggestedCount read_spectrum(const NormalisedAdjacency& A, const Eigenpairs<double>& pairs) {
  const std::vector<double>& values = pairs.values;
  // A shape's own modes have evenly spaced frequencies, so its gaps in 1 − λ would keep growing.
  const auto frequency = [&](Index j) { return std::sqrt(std::max(0.0, 1 - values[j])); };
  const auto gap = [&](Index k) { return values[k - 1] > 0 ? frequency(k) - frequency(k - 1) : 0; };
  const std::vector<double> shares = A.edge_shares(pairs.vectors);
  const Index sound =
      std::ranges::find_if(shares, [](double share) { return share < stray_share; }) -
      shares.begin();
  const Index last = std::ssize(values) - 1;
  const double noise_edge = A.noise_edge();

  SuggestedCount found{.k = 2};
  for (Index k = 2; k <= std::min(sound, last); ++k) {
    if (gap(k) > found.width) {
      found = {k, gap(k)};
    } else if (ends_at_noise(values, k, noise_edge)) {
      // Small groups have lower values than large ones, so the widest gap may lie among the groups.
      found.k = k;
    }
  }
  double later = 0;
  for (Index k = found.k + 1; k <= last; ++k) {
    later = std::max(later, gap(k));
  }
  found.is_clear = found.k <= sound && gap(found.k) > std::max(2 * later, 0.025);
  return found;
}

}  // namespace

SuggestedCount suggest_count(const Network& graph, CommunityOptions options, Monitor& monitor) {
  const Index most = std::min(most_suggested, graph.size() / 2);
  if (most < 2) {
    return {};
  }
  const auto solve = [&](const NormalisedAdjacency& A) {
    // Without regularisation, the values of clean groups crowd at 1.
    options.tol = A.regularisation() > 0 ? 1e-2 : 1e-3;
    return A.leading(most + 1, options, monitor, trial_budget(most));
  };
  const NormalisedAdjacency first(graph, options.regularisation.value_or(light_strength));
  Eigenpairs<double> pairs = solve(first);
  SuggestedCount best = read_spectrum(first, pairs);
  if (options.regularisation) {
    return best;
  }
  const auto consider = [&](double regularisation) {
    if (monitor.affords(most + 1)) {
      const NormalisedAdjacency A(graph, regularisation);
      const SuggestedCount other = read_spectrum(A, solve(A));
      best = other.width > best.width ? other : best;
    }
  };
  pairs.values.resize(best.k);
  pairs.vectors = {};
  if (first.is_worth_dropping(pairs.values)) {
    consider(0);
  }
  if (!best.is_clear) {
    consider(1);
  }
  return best;
}

}  // namespace eigenscape::detail
