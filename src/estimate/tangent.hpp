// A model linearised at its fit. The tests of the rank and of uniqueness, and the solution's error
// bar, know no more of it than this. Complex numbers are pairs of reals.
#pragma once

#include "core/random.hpp"
#include "estimate/krylov.hpp"

namespace eigenscape::detail {

/// J takes a *step* of the factors to the change in the measurements. Its products count in the
/// job's budget.
class Tangent {
 public:
  struct Sizes {
    Index step = 0;
    Index weights = 0;    ///< Of a vector with a value for each measurement.
    Index dual = 0;       ///< Of the vectors that `dual` multiplies.
    double side = 0;      ///< The geometric mean of the sides of the matrix.
    double numbers = 0;   ///< How many real numbers the data hold.
    double unknowns = 0;  ///< How many of them the fit uses up.
    Index cost = 1;       ///< The products in a pass through J and back.
    double rounding = epsilon<double>;
    bool is_complex = false;
  };

  explicit Tangent(Sizes given) : sizes(given) {}
  virtual ~Tangent() = default;

  [[nodiscard]] virtual Vector forth(const Vector& step) const = 0;
  [[nodiscard]] virtual Vector back(const Vector& weights) const = 0;
  /// JᵀJ.
  virtual void normal(const Vector& step, Vector& result) const { result = back(forth(step)); }
  /// Drops the part of a step that changes the factors but not their product.
  virtual void remove_gauge(Vector& step) const = 0;

  /// The data less the fit, in the units of J.
  [[nodiscard]] virtual Vector residual() const = 0;
  /// One for each measurement.
  [[nodiscard]] virtual Vector draws(const RandomColumn& source) const;
  /// The sum of the measuring matrices with these weights, or its dilation.
  [[nodiscard]] virtual Product dual(Vector weights) const = 0;
  /// Weights whose matrix is nearly semidefinite and annihilates the factors, if the model has any.
  [[nodiscard]] virtual Vector definite_weights() const { return {}; }
  /// Weights scaled so that no part of their matrix is noisier than another.
  [[nodiscard]] virtual Vector evened(Vector weights) const { return weights; }
  /// Keeps of a vector of `dual` what lies on the shorter side and outside the span of its factor.
  virtual void remove_factors(Vector& v) const = 0;

  /// Half the loss has the gradient −Jᵀ scores, and this Hessian.
  [[nodiscard]] virtual Vector scores() const { return residual(); }
  virtual void curvature(const Vector& step, Vector& result) const { normal(step, result); }
  /// The sizes that the scores would have before the fit, if the noise were even.
  [[nodiscard]] virtual Vector even_scores() const;
  /// What a step takes out of the scores.
  [[nodiscard]] virtual Vector absorbed(const Vector& step) const { return forth(step); }
  /// What a ridge adds to the gradient for a truth that is drawn like the fit. Empty without one.
  [[nodiscard]] virtual Vector shrinkage(const RandomColumn& /*source*/) const { return {}; }
  /// The inner product of the changes that two steps make in the answer, over its squared norm.
  [[nodiscard]] virtual double inner(const Vector& a, const Vector& b) const = 0;

  /// One of the two symmetric products above, away from the gauge.
  [[nodiscard]] Product on_steps(void (Tangent::*product)(const Vector&, Vector&) const) const;
  /// The part of `weights` that no step can produce.
  [[nodiscard]] Vector unexplained(Vector weights, const CgLimits& limits, Budget& budget) const;

  Sizes sizes;
};

Vector random_vector(Index size, const RandomColumn& source);
/// Each value with the sign of its draw.
Vector with_random_signs(Vector values, const Vector& draws);

}  // namespace eigenscape::detail
