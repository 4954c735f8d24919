#pragma once

#include <algorithm>

#include "core/scalars.hpp"

namespace eigenscape::detail {

/// No residual is asked to fall below this many unit roundoffs of the norm. Real rounding is up to
/// 20 times less.
inline constexpr double floor_in_roundoffs = 100;
template <Scalar T>
inline constexpr double rounding_floor = floor_in_roundoffs* epsilon<T>;

/// The share of a value that its residual must reach. Below √ε/4, its square is lost in rounding.
inline double needed_share(double tol, double unit_roundoff) {
  return std::max(tol, std::sqrt(unit_roundoff) / 4);
}

/// A value's error is about the square of its residual, so a floor of 5√ε of it, which is √ε/4 of
/// real rounding, costs no digit.
template <Scalar T>
double harmless_floor() {
  return 5 * std::sqrt(epsilon<T>);
}

/// How many times smaller than the norm a value must be for the floor to harm it: 144 in single
/// precision and 3·10⁶ in double.
template <Scalar T>
double harmless_range() {
  return harmless_floor<T>() / rounding_floor<T>;
}

/// What a transform asks of the residuals of its operator.
struct Tolerance {
  double tol = 0;
  bool is_exact = true;  ///< The products hold to rounding, which those of an inverse may not.
  /// A run that stalls at residuals below this share of the norm takes them for noise.
  double tolerable = 0;
  /// Of an inverse: the error in the matrix behind it, which grows with the square of the norm.
  double backward_error = 0;
  /// A value that is this many times smaller than the norm should get a run of its own.
  double range = infinity;
  /// A floor below this share of a value leaves it enough digits, whatever the tolerance.
  double harmless = 0;
  /// The values are squared singular values, and the test is meant for their roots.
  bool is_squared = false;
};

/// What is known of an operator's size, and of the errors in its products.
struct ErrorLevels {
  double epsilon = 0;
  double norm = 0;           ///< A lower estimate of ‖A‖.
  double noise = 0;          ///< The matrix's own departure from symmetry, or its solves' error.
  double blur = 0;           ///< Values below this are the rounding of the entries.
  double deflated_norm = 0;  ///< Of the squares that are already out of the operator.
};

/// The convergence test. It never changes: a `Problem` replaces its own as the run learns more.
class Accuracy {
 public:
  /// The ceiling is an absolute limit on residuals, set to sharpen a tie.
  Accuracy(const Tolerance& asked, const ErrorLevels& known, double ceiling = infinity)
      : asked_(asked), known_(known), ceiling_(ceiling) {}

  [[nodiscard]] const Tolerance& asked() const { return asked_; }
  [[nodiscard]] const ErrorLevels& known() const { return known_; }
  [[nodiscard]] double ceiling() const { return ceiling_; }
  [[nodiscard]] double norm() const { return known_.norm; }

  /// Rounding allows no smaller residual at this value.
  [[nodiscard]] double floor(double value) const {
    const double scale = asked_.is_squared
                             ? std::sqrt(std::max(norm(), known_.deflated_norm)) *
                                   std::sqrt(std::max(std::abs(value), norm() / square_range))
                             : norm();
    return std::max({floor_in_roundoffs * known_.epsilon * scale, known_.noise, zero_level()});
  }

  [[nodiscard]] double floor() const { return floor(norm()); }

  [[nodiscard]] double allowed(double value) const {
    return std::max({std::min(asked_.tol * std::abs(value), ceiling_), floor(value),
                     std::abs(value) < known_.blur ? known_.blur / blur_over_residual : 0});
  }

  /// The floor is a safe limit for measured residuals, but real rounding is less. This share of it
  /// is worth reaching, for a value that would else lose digits.
  [[nodiscard]] double worthwhile_share(double value) const {
    const double wanted = needed_share(asked_.tol, known_.epsilon) * std::abs(value);
    return std::clamp(wanted / floor(value), least_share, 1.0);
  }

  [[nodiscard]] bool takes_for_noise(double residual) const {
    return residual <= (asked_.tolerable + asked_.backward_error * norm()) * norm();
  }

  /// Whether larger values leave this one too few digits.
  [[nodiscard]] bool needs_deflation(double value) const {
    const double share = std::max(asked_.tol, asked_.harmless);
    return norm() / asked_.range > std::abs(value) &&
           floor(value) > std::max(share * std::abs(value), zero_level());
  }

  /// Over this range, residuals of 8ε‖A‖² in the squares are at most 100ε‖A‖ in the roots.
  static constexpr double square_range = 156;
  /// Of the floor: about the real rounding.
  static constexpr double least_share = 0.05;

 private:
  /// A value within the entries' rounding means little, so a hundredth of that rounding is close
  /// enough.
  static constexpr double blur_over_residual = 100;

  /// The square of the floor of the roots.
  [[nodiscard]] double zero_level() const {
    return std::max(floor_in_roundoffs * floor_in_roundoffs * known_.epsilon * known_.epsilon *
                        known_.deflated_norm,
                    std::numeric_limits<double>::min());
  }

  Tolerance asked_;
  ErrorLevels known_;
  double ceiling_;
};

}  // namespace eigenscape::detail
