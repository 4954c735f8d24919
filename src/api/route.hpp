#pragma once

#include "api/pencil.hpp"
#include "api/stages.hpp"

namespace eigenscape::detail {

/// The strategy that these options ask for, but for its start and preconditioner.
template <Scalar T, class Options>
Strategy<T> strategy_of(const Options& task, Index default_products) {
  return {.seed = task.seed,
          .has_budget = task.max_products.has_value() && !task.is_drop_in,
          .certify = task.certify,
          .failure_probability = task.failure_probability,
          .start_is_hint = task.is_drop_in,
          .probe_allowance = task.is_drop_in ? default_products : 0};
}

/// The test for an operator whose products may be noisier than rounding.
template <Scalar T>
Accuracy forgiving_accuracy(double tol, bool is_drop_in) {
  const double root = std::sqrt(epsilon<T>);
  return {.tol = tol, .tolerable = is_drop_in ? std::max(1e-4, 10 * root) : root};
}

/// The test for an inverse, whose wanted values can differ greatly in size.
template <Scalar T>
Accuracy inverse_accuracy(double tol, bool is_drop_in) {
  Accuracy accuracy = forgiving_accuracy<T>(tol, is_drop_in);
  accuracy.is_exact = false;
  accuracy.range = std::same_as<Real<T>, float> ? 30 : 1000;
  return accuracy;
}

/// Chooses the operator to iterate on, the pencil's own or an inverse, and solves. The vectors and
/// the findings come back in the user's terms.
template <Scalar T>
Solution<T> solve_pencil(Pencil<T>& pencil, const Task<T>& task, Budget& budget);

}  // namespace eigenscape::detail
