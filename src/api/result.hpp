#pragma once

#include "eigenscape/eigenpairs.hpp"
#include "solvers/orthonormalise.hpp"
#include "transforms/transform.hpp"

namespace eigenscape::detail {

/// All of the result but the vectors: in the user's units, and with a report in words.
template <Scalar T>
Eigenpairs<T> summarise(const Solution<T>& solution, const Report& report, bool certify);

}  // namespace eigenscape::detail
