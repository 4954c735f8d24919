// How far a refined answer may lie from the truth, by a wild bootstrap of its linearised fit.
#pragma once

#include "estimate/tangent.hpp"

namespace eigenscape::detail {

/// The 95% quantile of Fisher's F, by Paulson's cube-root approximation.
double fisher_quantile(double above, double below);

/// About zero; 3 for Gaussian values.
double kurtosis(const Vector& values);

/// Factors for what the linearisation leaves out, as a model has measured them.
struct Allowance {
  double always = 1;
  double if_soft = 1;  ///< Besides, if some steps cost far less than the others.
};

/// On the relative error, at 95%. Infinite if the fit's Hessian is singular, or the budget ends.
double solution_bound(const Tangent& tangent, Allowance allowance, std::uint64_t seed,
                      Budget& budget);

/// The same for an exact fit, from one quick solve, if all its residual is what the descent has
/// left undone.
std::optional<double> undone_error(const Tangent& tangent, Budget& budget);

}  // namespace eigenscape::detail
