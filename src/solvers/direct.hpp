#pragma once

#include "solvers/ritz_pairs.hpp"

namespace eigenscape::detail {

template <Scalar T>
struct DirectSolution {
  RitzPairs<T> pairs;
  double next_rank = -infinity;  ///< Of the eigenvalue after the k wanted ones.
};

/// What the direct method costs, in the units of `Hints::cost`.
template <Scalar T>
double direct_cost(Index n) {
  // Measured, for each n³.
  constexpr double with_lapack = 0.7;
  constexpr double with_our_kernels = 1.5;
  return (has_lapack() ? with_lapack : with_our_kernels) * (is_complex<T> ? 2 : 1) *
         std::pow(static_cast<double>(n), 3);
}

/// The entries of a square map, in double precision.
template <Scalar T>
Small<T> form_matrix(const LinearMap<T>& A) {
  const Index n = A.domain().size;
  const Tall<T> units = A.domain().allocate(std::min(n, widest_group));
  Small<T> entries(n, n);
  for (Index j = 0; j < n; j += units.cols) {
    A.domain().fill_identity(units, j);
    const Matrix<T> columns =
        A.range().whole().deliver(A.apply_to(units.columns(0, std::min(units.cols, n - j))));
    std::copy_n(columns.data(), n * columns.cols(), &entries(0, j));
  }
  return entries;
}

/// Forms the matrix from n products and finds all its eigenvalues.
template <Scalar T>
DirectSolution<T> solve_directly(Problem<T>& problem);

}  // namespace eigenscape::detail
