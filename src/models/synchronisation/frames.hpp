// The small matrices of one node. All have four rows, so that the compiler can unroll their sums:
// three for a rotation, of which the plane leaves the last at zero, and one for a translation.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "eigenscape/scalar.hpp"

namespace eigenscape::detail {

using Column = std::array<double, 4>;
using Frame = std::array<Column, 4>;  ///< By columns.

inline constexpr Index translation_row = 3;

/// A block Xᵢ = [Rᵢᵀ; tᵢᵀ] for each node. A relaxation gives it more columns than R has rows.
struct Stack {
  Stack(Index nodes, Index columns_each) : width(columns_each), columns(nodes * columns_each) {}

  Index width;
  std::vector<Column> columns;

  [[nodiscard]] Index size() const { return std::ssize(columns) / width; }
  std::span<Column> operator[](Index node) {
    return std::span(columns).subspan(node * width, width);
  }
  std::span<const Column> operator[](Index node) const {
    return std::span(columns).subspan(node * width, width);
  }
};

inline double inner(const Column& a, const Column& b) {
  return (a[0] * b[0] + a[2] * b[2]) + (a[1] * b[1] + a[3] * b[3]);
}

/// y ← y + ax.
inline void add_to(Column& y, double a, const Column& x) {
  for (Index r = 0; r < 4; ++r) {
    y[r] += a * x[r];
  }
}

inline Column times(const Frame& A, const Column& x) {
  Column y{};
  for (Index c = 0; c < 4; ++c) {
    add_to(y, x[c], A[c]);
  }
  return y;
}

inline Column transpose_times(const Frame& A, const Column& x) {
  return {inner(A[0], x), inner(A[1], x), inner(A[2], x), inner(A[3], x)};
}

inline Column weighted(const Column& w, const Column& x) {
  return {w[0] * x[0], w[1] * x[1], w[2] * x[2], w[3] * x[3]};
}

// The rest concern the first d rows alone.

/// The symmetric part of ABᵀ.
Frame symmetric_outer(std::span<const Column> A, std::span<const Column> B, Index d);
/// The largest entry of YYᵀ − I.
double distortion_of(std::span<const Column> Y, Index d);
double determinant(std::span<const Column> Y, Index d);
/// Makes the rows orthonormal, with the least change. False if they are nearly dependent.
bool make_polar(std::span<Column> Y, Index d);
/// Turns each square block into its nearest rotation, after flipping a column if most reflect.
void round_to_rotations(Stack& X);
/// exp([ω]×), which leaves the translation row as it is.
Frame turn_by(const Column& omega);

}  // namespace eigenscape::detail
