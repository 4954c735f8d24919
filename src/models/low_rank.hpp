#pragma once

#include "core/scalars.hpp"
#include "eigenscape/fit.hpp"

namespace eigenscape::detail {

/// scale · LRᴴ in the form that `LowRank` promises, with each right column's largest entry
/// positive. If it is `hermitian`, what it has outside the span of L is dropped, and the factors
/// differ only in the signs of columns.
template <Scalar T>
LowRank<T> balanced(MatrixRef<T> L, MatrixRef<T> R, double scale, bool hermitian);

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
