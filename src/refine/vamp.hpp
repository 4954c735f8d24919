#pragma once

#include "core/budget.hpp"
#include "operators/linear_map.hpp"
#include "refine/refinement.hpp"

namespace eigenscape::detail {

/// A Gaussian prior on x, with these variances along orthonormal directions.
template <Scalar T>
struct SignalPrior {
  Matrix<T> directions;
  std::vector<double> variances;  ///< They sum to one.
};

/// Vector approximate message passing for |Qx| = b, where Q is tall with orthonormal columns and
/// b has a mean square of one, with NaN for what is missing. The column x becomes the best iterate.
/// Returns the iterations. Without a prior, all directions are equally likely.
template <Scalar T>
Index vamp(const LinearMap<T>& Q, std::span<const Real<T>> b, const SignalPrior<T>* prior,
           Matrix<T>& x, double misfit, Budget& budget);

/// I₁(x)/I₀(x) for x ≥ 0, to within 3e-4.
double bessel_ratio(double x);

}  // namespace eigenscape::detail
