// From right singular vectors of a tall matrix to whole triplets.
#pragma once

#include "solvers/problem.hpp"

namespace eigenscape::detail {

/// Largest first.
template <Scalar T>
struct Triplets {
  Tall<T> left;
  std::vector<double> values;
  Tall<T> right;
  std::vector<double> residuals = {};
};

/// For Ritz vectors of AᴴA, with these residuals, whose values are of one size: u = Av / σ.
template <Scalar T>
Triplets<T> triplets_by_scaling(const LinearMap<T>& A, Tall<T> V, std::vector<double> residuals);

/// The best triplets for the span of the orthonormal V, from an SVD of AV. `norm` is that of A.
template <Scalar T>
Triplets<T> triplets_in_span(const LinearMap<T>& A, const Tall<T>& V, double norm,
                             RandomColumns random);

/// Av / σ magnifies the errors of v if σ is small, and is nothing if σ is zero. This takes out of
/// each left vector what it has along the other left singular vectors. `least_squares` maps R to
/// A (AᴴA)⁺ R, for R orthogonal to the right vectors.
template <Scalar T>
void refine_left(const LinearMap<T>& A, Triplets<T>& triplets, double norm,
                 const std::function<Tall<T>(ConstBlock<T>)>& least_squares, RandomColumns random);

}  // namespace eigenscape::detail
