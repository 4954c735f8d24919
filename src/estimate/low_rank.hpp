// Matrices of low rank, held as factors.
#pragma once

#include "core/scalars.hpp"
#include "eigenscape/fit.hpp"

namespace eigenscape::detail {

/// From this size on, a fit leaves out work that its answer does not depend on.
inline constexpr double many_unknowns = 10'000;

/// The factors of LRᴴ in one block: L above R, or just one if they are equal.
struct Stacking {
  Index rows = 0;
  Index cols = rows;
  bool is_semidefinite = true;

  [[nodiscard]] Index height() const { return is_semidefinite ? rows : rows + cols; }

  template <class T>
  [[nodiscard]] View<T> left(View<T> X) const {
    return {X.data, rows, X.cols, 1, X.col_stride};
  }

  template <class T>
  [[nodiscard]] View<T> right(View<T> X) const {
    return {X.data + height() - cols, cols, X.cols, 1, X.col_stride};
  }
};

/// Re tr(MᴴN) for the matrices that X and Y are the factors of.
template <Scalar T>
double matrix_inner(const Matrix<T>& X, const Matrix<T>& Y, Stacking stacking);

/// ‖M − N‖/‖M‖ for the same.
template <Scalar T>
double relative_distance(const Matrix<T>& X, const Matrix<T>& Y, Stacking stacking);

/// scale · LRᴴ in the form that `LowRank` promises, with each right column's largest entry
/// positive. If it is `hermitian`, what it has outside the span of L is dropped, and the factors
/// differ only in the signs of columns.
template <Scalar T>
LowRank<T> balanced(MatrixRef<T> L, MatrixRef<T> R, double scale, bool hermitian);

/// The same matrix, from stacked factors in that form.
template <Scalar T>
Matrix<T> orthogonalised(const Matrix<T>& X, Stacking stacking);

/// How many real numbers determine a matrix of rank r.
template <Scalar T>
double unknowns_of_rank(Index r, Index rows, Index cols, bool hermitian) {
  const auto rank = static_cast<double>(r);
  const double general = rank * (static_cast<double>(rows + cols) - rank);
  if (is_complex<T>) {
    return hermitian ? general : 2 * general;
  }
  return hermitian ? (general + rank) / 2 : general;
}

}  // namespace eigenscape::detail
