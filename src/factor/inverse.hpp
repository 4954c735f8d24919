#pragma once

#include <optional>

#include "eigenscape/matrix.hpp"
#include "factor/poll.hpp"

namespace eigenscape::detail {

/// From the lower triangle of a dense matrix. Nothing unless it is positive definite.
std::optional<Matrix<double>> definite_inverse(Matrix<double> A, const Poll& poll = {});

}  // namespace eigenscape::detail
