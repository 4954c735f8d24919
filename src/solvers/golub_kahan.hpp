#pragma once

#include "solvers/problem.hpp"

namespace eigenscape::detail {

template <Scalar T>
struct RightVectors {
  std::vector<double> values;  ///< Singular values, descending.
  Tall<T> vectors;
};

/// Whether the shorter side of A has room for a basis.
bool golub_kahan_fits(Index short_side, Index k);

/// The k largest singular values of a tall A, by block bidiagonalisation with thick restarts
/// (Baglama and Reichel 2006). It never squares A, so its errors are ε‖A‖ however small a value is.
/// All residuals reach what `tol` allows the last one. Empty if the run must end first.
template <Scalar T>
RightVectors<T> golub_kahan(const LinearMap<T>& A, Index k, double tol, RandomColumns random,
                            Budget& budget);

}  // namespace eigenscape::detail
