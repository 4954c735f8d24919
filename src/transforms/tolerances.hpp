// The convergence tests that the transforms choose from.
#pragma once

#include "solvers/accuracy.hpp"

namespace eigenscape::detail {

/// What the user asks of the residuals, before any transform.
struct Demand {
  double tol = 0;
  bool takes_noisy_products = false;  ///< Such as those of an inner solve with a loose tolerance.
};

/// Of the user's tolerance, what an inner solve must reach so as not to be noticed.
inline constexpr double inner_share = 1e-3;

/// For an operator whose products may be noisier than rounding. Noise of √ε costs a value no digit.
template <Scalar T>
Tolerance forgiving(const Demand& demand) {
  // Noisy products may stall a run at four digits, or at three in single precision.
  constexpr double most_noise = 1e-4;
  constexpr double most_over_root = 10;
  const double root = std::sqrt(epsilon<T>);
  return {.tol = demand.tol,
          .tolerable =
              demand.takes_noisy_products ? std::max(most_noise, most_over_root * root) : root};
}

/// The same test, under which a value that the floor harms gets a stage of its own.
template <Scalar T>
Tolerance to_own_size(Tolerance tolerance) {
  tolerance.range = harmless_range<T>();
  tolerance.harmless = harmless_floor<T>();
  return tolerance;
}

/// For an inverse, whose wanted values can differ greatly in size.
template <Scalar T>
Tolerance for_inverse(const Demand& demand, double backward_error) {
  // Within this range, the floor is at most 4e-4 of a value in single precision, and 2e-11 in
  // double.
  constexpr double range = std::same_as<Real<T>, float> ? 30 : 1000;
  Tolerance tolerance = forgiving<T>(demand);
  tolerance.is_exact = false;
  tolerance.backward_error = backward_error;
  tolerance.range = range;
  return tolerance;
}

}  // namespace eigenscape::detail
