#pragma once

#include "solvers/krylov.hpp"
#include "solvers/problem.hpp"

namespace eigenscape::detail {

/// The extreme Ritz values, each widened by its residual.
template <Scalar T>
Extent extent_of(const RitzSystem<T>& ritz) {
  return {ritz.values.front() - ritz.residuals.front(), ritz.values.back() + ritz.residuals.back()};
}

inline constexpr Index survey_steps = 12;

/// The Ritz values after a few Lanczos steps from a random vector. The space has two rows or more.
template <Scalar T>
RitzSystem<T> few_steps(const LinearMap<T>& A, Index steps, RandomColumns& random) {
  steps = std::min(steps, A.domain().size - 1);
  const Tall<T> workspace = A.domain().allocate(steps + 1);
  Krylov<T> krylov(A.domain(), workspace, 0, 1, steps, random);
  krylov.start({});
  while (!krylov.is_full()) {
    krylov.expand(A);
  }
  return krylov.ritz_values();
}

/// Estimates the extent and the norm, for runs whose vectors are not random.
template <Scalar T>
void survey_spectrum(Problem<T>& problem) {
  if (problem.space().size < 2) {
    return;
  }
  const RitzSystem<T> ritz = few_steps<T>(problem.A, survey_steps, problem.random);
  problem.observe(ritz.values.front());
  problem.observe(ritz.values.back());
  problem.extent = extent_of(ritz);
}

}  // namespace eigenscape::detail
