#pragma once

#include "api/pencil.hpp"
#include "api/stages.hpp"

namespace eigenscape::detail {

/// What a run has to show when a limit cuts it off from its inverse: the Ritz pairs of its best
/// vectors, filled up at random. The shift, if there is one, and the values are the scaled
/// pencil's.
template <Scalar T>
Solution<T> salvage(const Pencil<T>& pencil, ConstBlock<T> best, Index k, Which which,
                    std::optional<double> shift, RandomColumns random) {
  const Space<T>& space = pencil.plain_space();
  const Tall<T> X = space.allocate(k);
  const Index known = std::min(best.cols, k);
  space.backend->copy(X.columns(0, known), best.columns(0, known));
  space.fill_random(X.columns(known, k - known), random);
  const std::vector<double> values = pencil.rayleigh_ritz(X);
  const std::vector<double> residuals = space.norms(pencil.residuals(X, values));
  Solution<T> solution{.findings = {.which = shift ? Which::smallest : which}};
  std::vector<Index> order(k);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](Index i) {
    return shift ? -std::abs(values[i] - *shift) : solution.findings.rank(values[i]);
  });
  for (const Index i : order) {
    solution.findings.pairs.push_back({values[i], residuals[i]});
  }
  solution.vectors = space.gather(X, order);
  return solution;
}

}  // namespace eigenscape::detail
