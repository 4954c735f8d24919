// What the inverse of the Hessian tells. It is formed for few items, and else sampled.
#pragma once

#include "models/ranking/likelihood.hpp"

namespace eigenscape::detail {

/// Before any allowance for ties.
struct Covariance {
  Vector variances;  ///< Of the centred scores, and of the coefficients.
  /// If it is formed: a matrix that is right for all differences within a group.
  std::optional<Matrix<double>> whole = {};
  /// Otherwise: the variance of a difference is at most the sum of two of these.
  Vector shares = {};
};

// These need the fit to be linearised. They give nothing if its Hessian is singular to rounding.

std::optional<Covariance> covariance_of(Likelihood& fit, FitJob& job);

/// The variance of each term's log odds.
std::optional<Vector> leverages_of(Likelihood& fit, FitJob& job);

}  // namespace eigenscape::detail
