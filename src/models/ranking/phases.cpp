// Each pair's log odds become a phase. The matrix of those is Hermitian, unlike Rank Centrality's.
#include "models/ranking/phases.hpp"

namespace eigenscape::detail {
namespace {

using Complex = std::complex<double>;

/// Small enough that the angles add like the log odds.
constexpr double radians_per_score = 0.02;

/// D^−½ W D^−½ on these items, and the root of D.
std::pair<SparseMatrix<Complex>, Matrix<Complex>> phase_matrix(
    const Games& games, std::span<const LinkGraph::End> items, const std::vector<Complex>& W,
    const std::vector<double>& roots, std::vector<std::int32_t>& places) {
  const Index n = std::ssize(items);
  Matrix<Complex> guess(n, 1);
  std::size_t entries = 0;
  for (std::int32_t at = 0; at < n; ++at) {
    places[items[at].node] = at;
    guess(at, 0) = roots[items[at].node];
    entries += games.pairs.around(items[at].node).size();
  }
  SparseMatrix<Complex> A{n, n, {0}};
  A.indices.reserve(entries);
  A.values.reserve(entries);
  for (const LinkGraph::End item : items) {
    for (const auto [other, pair] : games.pairs.around(item.node)) {
      A.indices.push_back(places[other]);
      A.values.push_back((item.node < other ? W[pair] : std::conj(W[pair])) /
                         (roots[item.node] * roots[other]));
    }
    A.offsets.push_back(static_cast<std::int32_t>(A.indices.size()));
  }
  return {std::move(A), std::move(guess)};
}

}  // namespace

Eigenpairs<Complex> start_from_phases(const Games& games, const Forest& groups,
                                      std::span<double> scores, FitJob& job) {
  std::vector<Complex> W(games.pairs.links().size());
  std::vector<double> roots(games.items());
  for (Index pair = 0; pair < std::ssize(W); ++pair) {
    const Tally tally = games.tally_of(pair);
    const double a = tally.won() + 0.5;
    const double b = tally.lost() + 0.5;
    const double precision = a * b / (a + b);
    W[pair] = std::polar(precision, radians_per_score * std::log(a / b));
    roots[games.pairs.links()[pair].i] += precision;
    roots[games.pairs.links()[pair].j] += precision;
  }
  std::ranges::transform(roots, roots.begin(), [](double degree) { return std::sqrt(degree); });

  std::vector<LinkGraph::End> by_group = groups.order;
  std::ranges::sort(by_group, {}, [&](LinkGraph::End end) {
    return std::pair(groups.components[end.node], end.node);
  });
  Eigenpairs<Complex> largest;
  std::vector<std::int32_t> places(games.items());
  std::vector<Complex> entries(games.items());
  for (Index first = 0; const Index size : groups.sizes) {
    const auto items = std::span(by_group).subspan(first, size);
    const auto [A, guess] = phase_matrix(games, items, W, roots, places);
    Eigenpairs<Complex> pairs = job.spectral_start<Complex>(
        as_operator(A), 1, {.start = guess}, {.has_crowded_top = !job.options().refine});
    for (Index at = 0; at < size; ++at) {
      entries[items[at].node] = pairs.vectors(at, 0);
    }
    if (first == 0) {
      largest = std::move(pairs);
    }
    first += size;
    if (job.options().refine || job.budget().has_ended()) {
      break;
    }
  }
  // Along the trees, so that a long ladder may span more than one turn.
  for (const LinkGraph::End end : groups.order) {
    if (end.link >= 0) {
      const Index parent = games.pairs.other(end);
      const Complex turn = entries[end.node] * std::conj(entries[parent]);
      scores[end.node] = scores[parent] + (turn == 0.0 ? 0 : std::arg(turn) / radians_per_score);
    }
  }
  return largest;
}

}  // namespace eigenscape::detail
