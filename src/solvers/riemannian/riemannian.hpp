#pragma once

#include "eigenscape/eigenpairs.hpp"
#include "solvers/solver.hpp"

namespace eigenscape::detail {

/// Empty for the other methods.
std::string_view riemannian_name(Method method);

inline bool is_riemannian(Method method) { return !riemannian_name(method).empty(); }

/// Descends the Brockett cost until the span has converged, the descent stalls or the run must end.
/// A round returns the k Ritz pairs of that span.
template <Scalar T>
SolverPointer<T> riemannian(Problem<T>& problem, Method method);

}  // namespace eigenscape::detail
