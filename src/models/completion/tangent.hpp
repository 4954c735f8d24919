#pragma once

#include "estimate/low_rank.hpp"
#include "estimate/tangent.hpp"
#include "refine/als.hpp"

namespace eigenscape::detail {

inline Stacking stacking_of(const Observations& seen) { return {seen.height, seen.width, false}; }

/// The rows' factors above the columns'. Offsets add a column of ones to both, so that they count
/// among the unknowns.
Matrix<double> regressors_of(const Als& als);
/// Sets them, but for the ones, from the first columns of such a stack.
void set_factors(Als& als, const Matrix<double>& X);
/// The regressors with each side orthonormal, over the lines that have entries in `pattern`.
Matrix<double> orthonormal_regressors(const Als& als, const Observations& pattern);

/// Stacked factors of the whole matrix, with two more columns for any mean and offsets.
Matrix<double> whole_factors(const Als& als);

/// The tangent of a completion on a pattern from `two_sided`. Steps are scaled line by line, so
/// that the Hessian has identities on its diagonal. The gauge is penalised, and not removed.
class EntryTangent final : public Tangent {
 public:
  /// With ridges, steps change the fit's own factors. It views its arguments.
  EntryTangent(const Observations& pattern, const Als& als, const std::optional<Ridges>& ridges,
               Budget& budget);

  [[nodiscard]] Vector forth(const Vector& step) const override;
  [[nodiscard]] Vector back(const Vector& weights) const override;
  void normal(const Vector& step, Vector& result) const override;
  void remove_gauge(Vector& step) const override;
  [[nodiscard]] Vector residual() const override;
  [[nodiscard]] Vector draws(const RandomColumn& source) const override;
  [[nodiscard]] Product dual(Vector weights) const override;
  [[nodiscard]] Vector evened(Vector weights) const override;
  void remove_factors(Vector& v) const override;
  [[nodiscard]] Vector shrinkage(const RandomColumn& source) const override;
  [[nodiscard]] double inner(const Vector& a, const Vector& b) const override;

  /// Factors, stacked like the regressors, of the change that a step makes in the matrix.
  [[nodiscard]] Matrix<double> change(const Vector& step) const;
  /// Takes a step with the fit, of a tangent with ridges.
  void move(Als& als, const Vector& step) const;

  std::span<const double> column_scales = {};  ///< Errors are measured after these, if any.

 private:
  /// Arrays of lines are row-major, and padded for the kernel.
  [[nodiscard]] View<double> as_lines(Vector& padded) const;
  [[nodiscard]] Vector padded(MatrixRef<double> lines) const;
  [[nodiscard]] Vector unscaled(const Vector& step) const;
  [[nodiscard]] Vector scaled_sums(const Vector& sums) const;
  void run(LineTangentJob job) const;
  void scale_lines();
  void add_gauge_penalty(Vector& steps, Vector& sums) const;
  /// What the fit's own lines multiply the regressors by.
  [[nodiscard]] Matrix<double> coefficients() const;
  [[nodiscard]] double ridge(Index line, Index s) const;
  [[nodiscard]] Matrix<double> in_units(Matrix<double> X) const;

  const Observations& pattern_;
  const Als& als_;
  std::optional<Ridges> ridges_;
  Budget& budget_;
  Stacking shape_;
  Matrix<double> regressors_;
  Index k_;
  Index stride_;
  Vector factors_;
  Vector scalings_;               ///< A lower triangle for each line.
  Vector damping_;                ///< One over the root of each line's count.
  mutable Matrix<double> nulls_;  ///< What the shorter side of a damped stress annihilates.
};

}  // namespace eigenscape::detail
