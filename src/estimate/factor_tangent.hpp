#pragma once

#include "estimate/low_rank.hpp"
#include "estimate/tangent.hpp"

namespace eigenscape::detail {

/// The tangent of a matrix with orthonormal bases U and V of its range and co-range. A step is
/// stacked like the factors, and changes the matrix by Δ_left Vᴴ + U Δ_rightᴴ.
template <Scalar T>
class FactorTangent : public Tangent {
 public:
  using W = Wide<T>;

  [[nodiscard]] Vector back(const Vector& weights) const override;
  void remove_gauge(Vector& step) const override;
  void remove_factors(Vector& v) const override;
  [[nodiscard]] double inner(const Vector& a, const Vector& b) const override;

 protected:
  /// Of the `given` sizes it needs `weights`, `numbers` and `cost`.
  FactorTangent(const Matrix<T>& X, Stacking shape, Sizes given);

  /// The reals as columns, in the operator's precision, and back.
  [[nodiscard]] static Matrix<T> as_block(const Vector& reals, Index rows);
  static void as_reals(MatrixRef<T> block, Vector& reals);
  /// The factors, of twice the rank and never semidefinite, of the change that a step makes.
  [[nodiscard]] Matrix<T> change(const Matrix<T>& step, const Matrix<T>& basis) const;

  Stacking shape_;
  Matrix<T> basis_;
  Vector values_;  ///< The singular values.

 private:
  [[nodiscard]] View<W> in_place(Vector& reals) const;

  Matrix<W> wide_basis_;
};

}  // namespace eigenscape::detail
