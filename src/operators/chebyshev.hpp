#pragma once

#include <cmath>

#include "operators/linear_map.hpp"

namespace eigenscape::detail {

/// The polynomial p(t) = T_d((t − centre) / radius). It stays within ±1 on its interval and, the
/// degree being odd, keeps the order of everything outside. Degree 1 on [−1, 1] is the identity.
struct Chebyshev {
  double lower = -1;
  double upper = 1;
  Index degree = 1;

  [[nodiscard]] bool is_active() const { return degree > 1; }
  [[nodiscard]] double centre() const { return (upper + lower) / 2; }
  [[nodiscard]] double radius() const { return (upper - lower) / 2; }

  /// t ↦ −p(−t).
  [[nodiscard]] Chebyshev mirrored() const { return {-upper, -lower, degree}; }

  /// The logarithm of the growth at t for each degree; zero on the interval.
  [[nodiscard]] double growth(double t) const {
    return std::acosh(std::max(1.0, std::abs(t - centre()) / radius()));
  }

  /// p(t) outside the interval. Inside, where p oscillates, a straight line stands in for it.
  [[nodiscard]] double operator()(double t) const {
    const double x = (t - centre()) / radius();
    return is_active() ? raise(x, static_cast<double>(degree)) : x;
  }

  [[nodiscard]] double inverse(double value) const {
    return centre() +
           radius() * (is_active() ? raise(value, 1 / static_cast<double>(degree)) : value);
  }

  /// Bounds ‖Ax − θx‖ from the residual of the pair (value, x) of p(A). Since p is convex beyond
  /// the interval, no secant through θ is flatter than the one to the interval's far end.
  [[nodiscard]] double residual_bound(double value, double residual) const {
    if (!is_active()) {
      return residual;
    }
    const double reach = std::abs(inverse(value) - centre()) + radius();
    return std::abs(value) > 1 ? reach * std::min(1.0, residual / (std::abs(value) - 1)) : infinity;
  }

 private:
  static double raise(double x, double power) {
    return std::abs(x) <= 1 ? x : std::copysign(std::cosh(power * std::acosh(std::abs(x))), x);
  }
};

/// p(A). It owns workspace, so one object serves one thread.
template <Scalar T>
class FilteredMap final : public LinearMap<T> {
 public:
  FilteredMap(const LinearMap<T>& A, Chebyshev filter)
      : LinearMap<T>(A.domain(), A.range()), A_(A), filter_(filter) {}

  void apply(ConstBlock<T> X, Block<T> Y) const override {
    if (!filter_.is_active()) {
      A_.apply(X, Y);
      return;
    }
    if (older_.cols != X.cols) {
      older_ = A_.allocate_as_hinted(X.cols);
      newer_ = A_.allocate_as_hinted(X.cols);
    }
    const double alpha = 1 / filter_.radius();
    const double beta = -filter_.centre() / filter_.radius();
    A_.backend().copy(older_, X);
    A_.apply_fused(older_, newer_, {alpha, beta, 0});
    for (Index d = 2; d <= filter_.degree; ++d) {
      A_.apply_fused(newer_, older_, {2 * alpha, 2 * beta, -1});
      std::swap(older_, newer_);
    }
    A_.backend().copy(Y, newer_);
  }

  [[nodiscard]] Hints hints() const override {
    return A_.hints().wrapped(static_cast<double>(filter_.degree) * A_.hints().cost);
  }

 private:
  const LinearMap<T>& A_;
  Chebyshev filter_;
  mutable Tall<T> older_;
  mutable Tall<T> newer_;
};

}  // namespace eigenscape::detail
