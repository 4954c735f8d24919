// Shifts start from a vector of phases (Singer 2011), and permutations from k vectors (Pachauri,
// Kondor and Singh 2013).
#include <numbers>
#include <numeric>

#include "backend/entries.hpp"
#include "eigenscape/runtime.hpp"
#include "estimate/krylov.hpp"
#include "models/synchronisation/assignment.hpp"
#include "models/synchronisation/votes.hpp"

namespace eigenscape::detail {
namespace {

constexpr double full_turn = 2 * std::numbers::pi;

Vector degrees_of(const Component& part) {
  return part.graph.degrees([&](Index link) { return part.weights[link].rotation; });
}

/// The top k pairs of the normalised matrix that has entry(link, a), a row within the first node's
/// block and a value, in column a of the second node's.
template <class T, class Entry>
Eigenpairs<T> top_of_links(const Component& part, Entry entry, FitJob& job) {
  const Index k = part.width();
  const Index n = part.graph.size() * k;
  const Index entries = 2 * std::ssize(part.rows) * k;
  require_memory(30 * static_cast<double>(entries) + 100 * static_cast<double>(n * k),
                 "the warm start", "Use fewer nodes.");
  const Vector degrees = degrees_of(part);
  const auto A = compress<T, std::int64_t>(n, n, [&](auto add) {
    for (Index link = 0; link < std::ssize(part.rows); ++link) {
      const auto [i, j] = part.graph.links()[link];
      const double w = part.weights[link].rotation / std::sqrt(degrees[i]) / std::sqrt(degrees[j]);
      for (Index a = 0; a < k; ++a) {
        const auto [row, value] = entry(link, a);
        add(i * k + row, j * k + a, w * value);
        add(j * k + a, i * k + row, w * conjugate(value));
      }
    }
  });
  return job.spectral_start<T>(as_operator(A), k, {}, {.has_crowded_top = true});
}

Eigenpairs<std::complex<double>> start_shifts(const Component& part, Votes& votes, FitJob& job) {
  const auto modulus = static_cast<double>(part.model.modulus.value_or(1));
  const auto phase = [&](Index link, Index /*a*/) {
    const double turns = std::fmod(part.relative(link, 0), modulus) / modulus;
    return std::pair(Index{0}, std::polar(1.0, -full_turn * turns));
  };
  auto pairs = top_of_links<std::complex<double>>(part, phase, job);
  const std::span v(pairs.vectors.data(), part.graph.size());
  // The turn of the whole that puts the entries nearest to the grid.
  std::complex<double> offset;
  for (const std::complex<double> entry : v) {
    offset += std::polar(std::abs(entry), modulus * std::arg(entry));
  }
  for (Index node = 0; node < std::ssize(v); ++node) {
    const double shift = std::round((modulus * std::arg(v[node]) - std::arg(offset)) / full_turn);
    votes[node][0] = static_cast<Index>(std::fmod(shift + modulus, modulus));
  }
  return pairs;
}

Eigenpairs<double> start_permutations(const Component& part, Votes& votes, FitJob& job) {
  const Index k = part.width();
  const auto image = [&](Index link, Index a) {
    return std::pair(static_cast<Index>(part.relative(link, a)), 1.0);
  };
  Eigenpairs<double> pairs = top_of_links<double>(part, image, job);
  const Vector degrees = degrees_of(part);
  const auto block = [&](Index node) { return submatrix(pairs.vectors, node * k, 0, k, k); };
  const Matrix<double> reference =
      conjugate_transpose(block(std::ranges::max_element(degrees) - degrees.begin()));
  for (Index node = 0; node < part.graph.size(); ++node) {
    job.budget().check();
    std::ranges::copy(best_assignment(product(block(node), reference)), votes[node].begin());
  }
  return pairs;
}

double total_of(Votes& votes) {
  const Vector residuals = votes.residuals();
  return std::reduce(residuals.begin(), residuals.end());
}

}  // namespace

Solved solve_discrete(const Component& part, Refinement& progress, FitJob& job) {
  Votes spectral(part, job.budget());
  Votes grown(part, job.budget());
  Votes* best = &spectral;
  Solved solved;
  solved.margins.assign(part.graph.size(), std::nan(""));
  try {
    job.budget().spend(1);
    if (part.group == Group::cyclic) {
      solved.spectral = start_shifts(part, spectral, job);
    } else {
      solved.spectral = start_permutations(part, spectral, job);
    }
    if (job.options().refine) {
      progress.iterations += spectral.settle();
      if (total_of(spectral) > 0) {
        grown.grow();
        progress.iterations += grown.settle();
        best = total_of(grown) < total_of(spectral) ? &grown : best;
      }
    }
    solved.margins = best->margins();
  } catch (const Interruption&) {
    progress.ending = Ending::interrupted;
  }
  solved.proof = total_of(*best) == 0 ? Proof::given : Proof::lacking;
  solved.solution = best->solution();
  solved.residuals = best->residuals();
  for (const double residual : solved.residuals) {
    solved.outliers.push_back(residual > 0);
  }
  return solved;
}

}  // namespace eigenscape::detail
