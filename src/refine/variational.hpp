#pragma once

#include "refine/als.hpp"

namespace eigenscape::detail {

/// Variational Bayes: alternating least squares in which each line carries the covariance of its
/// factor, and each side learns its prior. A line that is poorly known then misleads no other. It
/// changes the factors of a fit without offsets.
class VariationalAls {
 public:
  explicit VariationalAls(Als& als);

  /// Refits both sides for noise of this variance.
  void sweep(double variance);

 private:
  void fit(Side side, double variance);

  Als& als_;
  Index k_;
  std::array<std::vector<double>, 2> moments_;  ///< E uuᵀ for each line.
};

}  // namespace eigenscape::detail
