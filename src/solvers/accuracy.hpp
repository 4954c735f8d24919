#pragma once

#include <algorithm>

#include "core/scalars.hpp"

namespace eigenscape::detail {

/// The share of a value that its residual must reach. Below √ε/4, its square is lost in rounding.
inline double needed_share(double tol, double unit_roundoff) {
  return std::max(tol, std::sqrt(unit_roundoff) / 4);
}

/// The convergence test.
struct Accuracy {
  double tol = 0;
  double epsilon = 0;
  double norm = 0;            ///< A lower estimate of ‖A‖, raised as the run goes.
  double noise = 0;           ///< The matrix's own departure from symmetry, or its solves' error.
  double ceiling = infinity;  ///< An absolute limit, set to sharpen a tie.

  bool is_exact = true;  ///< The products hold to rounding, which those of an inverse may not.
  /// A run that stalls at residuals below this share of the norm takes them for noise.
  double tolerable = 0;
  /// Of an inverse: the error in the matrix behind it, which grows with the square of the norm.
  double backward_error = 0;
  /// A value that is this many times smaller than the norm should get a run of its own.
  double range = infinity;
  /// A floor below this share of a value leaves it enough digits, whatever the tolerance.
  double harmless = 0;
  double blur = 0;  ///< Values below this are the rounding of the entries, and owe one digit.
  /// The values are squared singular values, and the test is meant for their roots.
  bool is_squared = false;
  double deflated_norm = 0;  ///< Of the squares that are already out of the operator.

  /// Rounding allows no smaller residual at this value.
  [[nodiscard]] double floor(double value) const {
    const double scale = is_squared ? std::sqrt(std::max(norm, deflated_norm)) *
                                          std::sqrt(std::max(std::abs(value), norm / square_range))
                                    : norm;
    return std::max({100 * epsilon * scale, noise, zero_level()});
  }

  [[nodiscard]] double floor() const { return floor(norm); }

  [[nodiscard]] double allowed(double value) const {
    return std::max({std::min(tol * std::abs(value), ceiling), floor(value),
                     std::abs(value) < blur ? blur / 100 : 0});
  }

  /// The floor is a safe limit for measured residuals, but real rounding is up to 20 times less.
  /// This share of it is worth reaching, for a value that would else lose digits.
  [[nodiscard]] double worthwhile_share(double value) const {
    const double wanted = needed_share(tol, epsilon) * std::abs(value);
    return std::clamp(wanted / floor(value), least_share, 1.0);
  }

  [[nodiscard]] bool takes_for_noise(double residual) const {
    return residual <= (tolerable + backward_error * norm) * norm;
  }

  /// Whether larger values leave this one too few digits.
  [[nodiscard]] bool swamps(double value) const {
    return norm / range > std::abs(value) &&
           floor(value) > std::max(std::max(tol, harmless) * std::abs(value), zero_level());
  }

  /// Over this range, residuals of 8ε‖A‖² in the squares are at most 100ε‖A‖ in the roots.
  static constexpr double square_range = 156;
  static constexpr double least_share = 0.05;

 private:
  [[nodiscard]] double zero_level() const {
    return std::max(1e4 * epsilon * epsilon * deflated_norm, std::numeric_limits<double>::min());
  }
};

/// A value's error is about the square of its residual, so a floor of √ε of it costs no digit. The
/// floor is 20 times the real rounding.
template <Scalar T>
double harmless_floor() {
  return 5 * std::sqrt(epsilon<T>);
}

/// How many times smaller than the norm a value must be for the floor to harm it: 144 in single
/// precision and 3·10⁶ in double.
template <Scalar T>
double harmless_range() {
  return harmless_floor<T>() / (100 * epsilon<T>);
}

/// The same test, under which a value that the floor harms gets a stage of its own.
template <Scalar T>
Accuracy to_own_size(Accuracy accuracy) {
  accuracy.range = harmless_range<T>();
  accuracy.harmless = harmless_floor<T>();
  return accuracy;
}

}  // namespace eigenscape::detail
