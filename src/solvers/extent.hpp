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

/// Estimates the extent and the norm by a few Lanczos steps, for runs whose vectors are not random.
template <Scalar T>
void survey_spectrum(Problem<T>& problem) {
  const Index steps = std::min(survey_steps, problem.space().size - 1);
  if (steps < 1) {
    return;
  }
  const Tall<T> workspace = problem.space().allocate(steps + 1);
  Krylov<T> krylov(problem.space(), workspace, 0, 1, steps, problem.random);
  krylov.start({});
  while (!krylov.is_full()) {
    krylov.expand(problem.A);
  }
  const RitzSystem<T> ritz = krylov.ritz_system();
  problem.observe(ritz.values.front());
  problem.observe(ritz.values.back());
  problem.extent = extent_of(ritz);
}

}  // namespace eigenscape::detail
