#pragma once

#include <vector>

#include "eigenscape/matrix.hpp"

namespace eigenscape::detail {

/// The coefficients of one Lanczos probe, which define its polynomials pⱼ.
class Tridiagonal {
 public:
  /// A zero `off_diagonal` ends the probe: it has seen all that its start contains.
  void append(double diagonal, double off_diagonal);
  /// The same probe of −A.
  [[nodiscard]] Tridiagonal mirrored() const;

  /// Its lower triangle.
  [[nodiscard]] Matrix<double> matrix() const;
  /// The largest eigenvalue.
  [[nodiscard]] double top() const;
  /// Its unit eigenvector.
  [[nodiscard]] std::vector<double> top_vector() const;
  /// Whether t lies above the top and Σ pⱼ(t)² ≥ level. If so, the start has at most 1 / level of
  /// its squared weight on eigenvalues at or above t.
  [[nodiscard]] bool excludes(double t, double level) const;

  [[nodiscard]] bool is_above_top(double t) const;

  /// If each step has missed its recurrence by at most e, the start's part along an eigenvector at
  /// or above t is at most `exact` + e · `per_error`. Both are infinite unless t is above the top.
  struct Weight {
    double exact;
    double per_error;
  };
  [[nodiscard]] Weight weight_above(double t) const;

 private:
  std::vector<double> a_;
  std::vector<double> b_;
};

/// The least t in (low, high] that passes a monotone test, to rounding. `high` must pass.
template <class Test>
double least_passing(double low, double high, Test passes, int halvings = 64) {
  for (int halving = 0; halving < halvings; ++halving) {
    const double middle = low + (high - low) / 2;
    if (middle <= low || middle >= high) {
      break;
    }
    (passes(middle) ? high : low) = middle;
  }
  return high;
}

}  // namespace eigenscape::detail
