// JᵀJ of a CP model. For a whole grid it follows from the factors' Gram matrices. Listed holes are
// taken out of that, and listed entries are summed alone.
#pragma once

#include "models/cp/cost.hpp"

namespace eigenscape::detail {

/// The diagonal block of JᵀJ for each row of one factor. Complete data have one for all.
std::vector<Matrix<double>> row_blocks(const CpCost& cost, const Vector& x, Index axis);

class CpNormal {
 public:
  /// It views x.
  CpNormal(const CpCost& cost, const Vector& x);

  /// The mean of the diagonal.
  [[nodiscard]] double typical() const { return typical_; }
  /// JᵀJ v.
  void multiply(const Vector& v, Vector& image) const;
  /// (JᵀJ + shift)⁻¹b, for the unknowns where `free` is 1, or all if it is empty. The others are 0.
  /// @throws Interruption if the budget ends.
  [[nodiscard]] CgResult solve(Vector b, double shift, const CgLimits& limits,
                               const Vector& free = {});

 private:
  void add_listed(const Vector& v, Vector& image) const;
  void form_span();
  void factorise(double shift);
  void apply_rough_inverse(Vector& v) const;

  const CpCost& cost_;
  const CpLayout& layout_;
  const Vector& x_;
  std::vector<Matrix<double>> grams_;
  std::vector<Matrix<double>> couplings_;  ///< For each pair of axes: all other Gram matrices.
  std::vector<std::vector<Matrix<double>>> blocks_;
  double typical_ = 0;

  Vector row_weights_;  ///< One over the root of each slice's count, relative to its axis's mean.
  /// Of the factors' spans, transposed. Empty if the matrix within them would take too long.
  std::vector<Matrix<double>> bases_;
  Matrix<double> within_spans_;

  double shift_ = -1;  ///< Of the roots.
  std::vector<std::vector<Matrix<double>>> block_roots_;
  Matrix<double> span_root_;
};

}  // namespace eigenscape::detail
