// What a few Lanczos steps from a random vector show of a spectrum.
#pragma once

#include "solvers/lanczos/krylov.hpp"
#include "solvers/measure.hpp"
#include "solvers/problem.hpp"

namespace eigenscape::detail {

/// The extreme Ritz values, each widened by its residual.
template <Scalar T>
Extent extent_of(const RitzSystem<T>& ritz) {
  return {ritz.values.front() - ritz.residuals.front(), ritz.values.back() + ritz.residuals.back()};
}

/// Enough for the ends of the spectrum, to a few per cent.
inline constexpr Index extent_steps = 12;
/// Enough for the norm, to a factor of two.
inline constexpr Index norm_steps = 3;
/// Enough to see past a dozen outliers to the bulk.
inline constexpr Index sample_steps = 30;

/// Random columns that `measure` has not used.
inline RandomColumns sample_columns(std::uint64_t seed) {
  return {seed, Stream::input_check, Distribution::uniform, 2};
}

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
void estimate_extent(Problem<T>& problem) {
  if (problem.space().size < 2) {
    return;
  }
  const RitzSystem<T> ritz = few_steps<T>(problem.A, extent_steps, problem.random);
  problem.observe(ritz.values);
  problem.extent = extent_of(ritz);
}

/// The Ritz pairs of a longer run on scale · A.
template <Scalar T>
RitzSystem<T> sample_run(const Measured<T>& A, std::uint64_t seed, Budget& budget) {
  RandomColumns random = sample_columns(seed);
  return few_steps<T>(WorkingMap<T>(A.map, A.scale, budget), sample_steps, random);
}

/// Its values, rising, in the units of A. Their range errs inwards.
template <Scalar T>
std::vector<double> sample_spectrum(const Measured<T>& A, std::uint64_t seed, Budget& budget) {
  if (A.map->domain().size < 2) {
    return {A.norm / A.scale};
  }
  std::vector<double> values = sample_run(A, seed, budget).values;
  std::ranges::for_each(values, [&](double& value) { value /= A.scale; });
  return values;
}

/// The largest size among values that rise.
inline double radius_of(const std::vector<double>& values) {
  return std::max(-values.front(), values.back());
}

/// A size that much of the spectrum reaches.
inline double bulk_of(std::vector<double> ritz_values) {
  constexpr std::size_t safe_part = 3;  // Lanczos spends up to half its steps on outliers.
  std::ranges::for_each(ritz_values, [](double& value) { value = std::abs(value); });
  std::ranges::sort(ritz_values);
  return ritz_values[ritz_values.size() / safe_part];
}

}  // namespace eigenscape::detail
