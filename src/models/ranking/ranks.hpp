#pragma once

#include "models/ranking/covariance.hpp"

namespace eigenscape::detail {

/// For each item, how many of its group are significantly ahead of it, and how many behind.
struct Standing {
  std::vector<Index> ahead;
  std::vector<Index> behind;
};

/// A lead is significant beyond its group's multiple of its standard error.
Standing standing_of(const Likelihood& fit, const Covariance& covariance, const Vector& multiples);

}  // namespace eigenscape::detail
