#include "models/communities/count.hpp"

namespace eigenscape::detail {
namespace {

/// A vector marks a dangling tree or clique if it has so few edge ends, and less than a third of
/// the share that each of `most_suggested` equal groups would have.
constexpr double stray_ends = 80;
constexpr double stray_share = 0.005;

/// So many values show what the gaps in the noise are like.
constexpr Index noise_sample = 8;
/// The noise of a small graph falls short of the semicircle's edge, so a group's value may too.
constexpr double short_of_edge = 0.9;
/// A gap that is narrower, or less than twice each later one, is common by chance.
constexpr double clear_width = 0.025;

SuggestedCount read_spectrum(const Network& graph, const NormalisedAdjacency& A,
                             const Eigenpairs<double>& pairs) {
  const std::vector<double>& values = pairs.values;
  const Index last = std::ssize(values) - 1;
  // A shape's own modes have evenly spaced frequencies, so its gaps in 1 − λ would keep growing.
  const auto frequency = [&](Index j) { return std::sqrt(std::max(0.0, 1 - values[j])); };
  const auto gap = [&](Index k) { return values[k - 1] > 0 ? frequency(k) - frequency(k - 1) : 0; };
  const auto widest_after = [&](Index k) {
    double widest = 0;
    for (Index j = k + 1; j <= last; ++j) {
      widest = std::max(widest, gap(j));
    }
    return widest;
  };
  const std::vector<double> shares = A.edge_shares(pairs.vectors);
  const double stray =
      std::min(stray_share, stray_ends / static_cast<double>(graph.edges.indices.size()));
  const std::vector<double> noise = A.noise_edges(pairs.vectors);
  // Whether the first k values reach the edge of their noise, and no other passes it.
  const auto ends_at_noise = [&](Index k) {
    for (Index j = 0; j <= last; ++j) {
      if (j < k ? values[j] < short_of_edge * noise[j] : values[j] > noise[j]) {
        return false;
      }
    }
    return k + noise_sample <= last;
  };

  SuggestedCount found{.k = 2};
  for (Index k = 2; k <= last && std::min(shares[0], shares[k - 1]) >= stray; ++k) {
    if (gap(k) > found.width) {
      found = {k, gap(k)};
    } else if (gap(k) > 3 * widest_after(k) && ends_at_noise(k)) {
      // Small groups have lower values than large ones, so the widest gap may lie among the groups.
      found.k = k;
    }
  }
  found.is_clear = found.width > clear_width && gap(found.k) > 2 * widest_after(found.k);
  return found;
}

}  // namespace

SuggestedCount suggest_count(const Network& graph, CommunityOptions options, Budget& budget) {
  const Index most = std::min(most_suggested, graph.size() / 2);
  if (most < 2) {
    return {};
  }
  const auto solve = [&](const NormalisedAdjacency& A, Index largest) {
    // Without regularisation, the values of clean groups crowd at 1.
    options.tol = A.regularisation() > 0 ? 1e-2 : 1e-3;
    return A.leading(largest + 1, options, budget, trial_budget(largest));
  };
  const NormalisedAdjacency first(graph, options.regularisation.value_or(light_strength));
  Eigenpairs<double> pairs = solve(first, most);
  SuggestedCount best = read_spectrum(graph, first, pairs);
  if (options.regularisation) {
    return best;
  }
  const auto consider = [&](double regularisation, Index largest) {
    if (budget.affords(largest + 1)) {
      const NormalisedAdjacency A(graph, regularisation);
      const SuggestedCount other = read_spectrum(graph, A, solve(A, largest));
      best = other.width > best.width ? other : best;
    }
  };
  pairs.values.resize(best.k);
  pairs.vectors = {};
  if (first.is_worth_dropping(pairs.values)) {
    // Crowded values are dear, so this looks only for the small groups that the first solve hid.
    consider(0, std::min(most, std::max(best.k, std::ssize(graph.components)) + 3 * noise_sample));
  }
  if (!best.is_clear) {
    consider(1, most);
  }
  return best;
}

}  // namespace eigenscape::detail
