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
  return (has_lapack() ? 0.7 : 5) * (is_complex<T> ? 2 : 1) * std::pow(static_cast<double>(n), 3);
}

/// Forms the matrix from n products and finds all its eigenvalues.
template <Scalar T>
DirectSolution<T> solve_directly(Problem<T>& problem);

}  // namespace eigenscape::detail
