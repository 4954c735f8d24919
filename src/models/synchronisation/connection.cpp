#include "models/synchronisation/connection.hpp"

#include "backend/host.hpp"
#include "operators/function_map.hpp"

namespace eigenscape::detail {
namespace {

/// Below the second value of a chain of 100,000 nodes, and far above rounding.
constexpr double laplacian_shift = 1e-10;
/// Far below the gap of any graph that is iterated on.
constexpr double tol_of_raised_values = 1e-5;

/// D^−½ L D^−½, but for its diagonal.
void fill_laplacian(const ChordalCost& cost, LinkMatrix& L) {
  const std::vector<Link>& links = cost.graph.links();
  Vector roots = cost.graph.degrees([&](Index link) { return cost.rotation_weight(link); });
  std::ranges::transform(roots, roots.begin(), [](double degree) { return std::sqrt(degree); });
  for (Index link = 0; link < std::ssize(links); ++link) {
    // Measurements are only near rotations, which could make the matrix indefinite.
    Frame block = cost.link_block(link);
    const double weight = cost.rotation_weight(link);
    make_polar(std::span(block).first(cost.d), cost.d);
    for (Index a = 0; a < cost.d; ++a) {
      for (Index b = 0; b < cost.d; ++b) {
        L.set_link(link, a, b, block[b][a] * weight / roots[links[link].i] / roots[links[link].j]);
      }
    }
  }
}

void set_diagonal(LinkMatrix& L, double value) {
  for (Index row = 0; row < L.size(); ++row) {
    L.own(row / L.block(), row % L.block(), row % L.block()) = value;
  }
}

}  // namespace

Eigenpairs<double> start_from_connection(ChordalCost& cost, Stack& X, FitJob& job) {
  const Index d = cost.d;
  LinkMatrix L(cost.graph, d);
  fill_laplacian(cost, L);
  set_diagonal(L, 1 + laplacian_shift);
  LinearSystem system(L, cost.plan, cost.budget);
  // An iteration could not find values near zero to their own size, so it gets them raised by 1.
  EigenpairOptions<double> solve{.which = Which::smallest, .tol = tol_of_raised_values};
  if (system.prefers_factors() && system.factors()) {
    solve = {.near = -laplacian_shift,
             .inverse = Operator<double>(
                 factor_map(cpu_space<double>(L.size()), system.factors(), Action::solve))};
  }
  const double raise = solve.inverse ? 0 : 1;
  set_diagonal(L, 1 + raise);
  Eigenpairs<double> pairs = job.spectral_start(Operator<double>(L.view()), d, solve);
  std::ranges::for_each(pairs.values, [&](double& value) { value -= raise; });
  if (std::optional<Certificate<double>>& proof = pairs.certificate) {
    proof->values = pairs.values;
    proof->next_estimate -= raise;
    proof->next_bound -= raise;
  }
  for (Index row = 0; row < L.size(); ++row) {
    for (Index c = 0; c < d; ++c) {
      X[row / d][c][row % d] = pairs.vectors(row, c);
    }
  }
  round_to_rotations(X);
  return pairs;
}

}  // namespace eigenscape::detail
