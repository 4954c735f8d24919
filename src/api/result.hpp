#pragma once

#include "eigenscape/eigenpairs.hpp"
#include "solvers/orthonormalise.hpp"
#include "transforms/transform.hpp"

namespace eigenscape::detail {

/// The end of a report's message.
std::string why_it_ended(Status status, bool takes_start);

/// All of the result but the vectors: in the user's units, and with a report in words.
template <Scalar T>
Eigenpairs<T> summarise(const Solution<T>& solution, const Report& report, bool certify);

}  // namespace eigenscape::detail
