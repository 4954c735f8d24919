// The factors of a CP model as one vector: the rows of each axis in turn, `rank` numbers each.
#pragma once

#include "core/random.hpp"
#include "core/small.hpp"
#include "tensors/grid.hpp"

namespace eigenscape::detail {

using CpFactors = std::vector<Matrix<double>>;

class CpLayout {
 public:
  CpLayout(const Shape& lengths, Index components);

  [[nodiscard]] Index axes() const { return std::ssize(shape); }
  [[nodiscard]] Index size() const { return first_rows.back() * rank; }
  /// Where the row begins that a place has along one axis.
  [[nodiscard]] Index offset(const Coordinate* place, Index n) const {
    return (first_rows[n] + place[n]) * rank;
  }
  /// The factor of one axis. Its rows are contiguous.
  template <class V>
  [[nodiscard]] auto factor(V& x, Index n) const {
    return View<std::remove_reference_t<decltype(x[0])>>{&x[first_rows[n] * rank], shape[n], rank,
                                                         rank, 1};
  }
  [[nodiscard]] Vector packed(const std::vector<Matrix<double>>& factors) const;
  [[nodiscard]] std::vector<Matrix<double>> unpacked(const Vector& x) const;

  /// AᵀA for each factor A.
  [[nodiscard]] std::vector<Matrix<double>> grams(const Vector& x) const;
  /// Gives the columns of each component one length, and returns their products.
  Vector balance(Vector& x) const;

  Shape shape;
  Index rank;
  Shape first_rows{0};
};

/// For each axis, the rank or else its length.
Shape cp_ranks(const Shape& shape, Index rank);

/// Their columns are of about unit length.
CpFactors random_factors(const Shape& shape, Index rank, RandomColumns& random);

/// The entrywise product of these matrices, but for up to two.
Matrix<double> hadamard(const std::vector<Matrix<double>>& grams, Index skipped = -1,
                        Index also_skipped = -1);

/// AᵀB and Y += AC, for contiguous rows.
Matrix<double> cross_rows(MatrixRef<double> A, MatrixRef<double> B);
void add_turned_rows(View<double> Y, MatrixRef<double> A, const Matrix<double>& C);

/// How far the components cancel each other.
struct Cancellation {
  double model_squares = 0;
  double ratio = 0;       ///< Of the components' own squares to those.
  double congruence = 1;  ///< The lowest product of two components' cosines.

  explicit Cancellation(const std::vector<Matrix<double>>& grams);

  [[nodiscard]] bool exceeds(double most) const {
    constexpr double opposed = -0.85;  // Krijnen, Dijkstra and Stegeman's sign of it (2008).
    return ratio > most && congruence < opposed;
  }
};

}  // namespace eigenscape::detail
