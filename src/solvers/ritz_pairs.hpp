#pragma once

#include "solvers/problem.hpp"

namespace eigenscape::detail {

/// Orthonormal vectors with measured residuals, most wanted first. Any beyond the first k are
/// spares, which make the certificate cheaper.
template <Scalar T>
struct RitzPairs {
  Tall<T> vectors;
  std::vector<double> values;
  std::vector<double> residuals;
  double block_residual = 0;    ///< The spectral norm of the first k residuals together.
  bool shows_no_noise = false;  ///< Two ways to their products have agreed to rounding.

  [[nodiscard]] Index count() const { return std::ssize(values); }

  [[nodiscard]] bool passes(Index i, const Accuracy& accuracy) const {
    return residuals[i] <= accuracy.allowed(values[i]);
  }

  /// How many of the first k pass the convergence test.
  [[nodiscard]] Index converged(Index k, const Accuracy& accuracy) const {
    Index passing = 0;
    for (Index i = 0; i < std::min(k, count()); ++i) {
      passing += passes(i, accuracy) ? 1 : 0;
    }
    return passing;
  }

  /// The worst of the first k residuals, as a multiple of what the test allows.
  [[nodiscard]] double excess(Index k, const Accuracy& accuracy) const {
    double worst = count() < k ? infinity : 0;
    for (Index i = 0; i < std::min(k, count()); ++i) {
      worst = std::max(worst, residuals[i] / accuracy.allowed(values[i]));
    }
    return worst;
  }
};

/// The kernels gain nothing from more columns in one pass.
inline constexpr Index widest_group = 16;

/// Y ← AX, a few columns at a time.
template <Scalar T>
void apply_in_groups(const Problem<T>& problem, ConstBlock<T> X, Block<T> Y);

/// The best `keep` pairs in the span of the orthonormal V. `scratch` is as wide as V.
template <Scalar T>
RitzPairs<T> rayleigh_ritz(Problem<T>& problem, ConstBlock<T> V, Block<T> scratch, Index keep);

/// The same where the products AV are at hand. It overwrites them.
template <Scalar T>
RitzPairs<T> rayleigh_ritz_with(Problem<T>& problem, ConstBlock<T> V, Block<T> AV, Index keep);

/// A dense eigensolver's values are off by ε‖A‖. This gives those far below the norm their
/// vectors' Rayleigh quotients, which have only the rounding of their own products.
template <Scalar T>
void refine_small_values(const Problem<T>& problem, RitzPairs<T>& pairs, ConstBlock<T> products);

/// Sets the residuals from the products of the vectors, which it overwrites.
template <Scalar T>
void measure_residuals(const Problem<T>& problem, RitzPairs<T>& pairs, Block<T> products);

}  // namespace eigenscape::detail
