// The linear assignment problem: a column for each row, with the largest sum of gains.
#pragma once

#include <vector>

#include "eigenscape/matrix.hpp"

namespace eigenscape::detail {

std::vector<Index> best_assignment(const Matrix<double>& gains);

/// By how much the best assignment beats the next. Infinite if there is no other.
double assignment_margin(const Matrix<double>& gains, const std::vector<Index>& best);

}  // namespace eigenscape::detail
