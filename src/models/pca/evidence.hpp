#pragma once

#include <vector>

#include "eigenscape/matrix.hpp"

namespace eigenscape::detail {

/// The rank for which probabilistic PCA has the most evidence, by Laplace's approximation (Minka
/// 2000); at least 1. It needs every variance, in descending order, and the data's machine epsilon.
Index likeliest_rank(std::vector<double> variances, Index samples, Index features, double epsilon);

}  // namespace eigenscape::detail
