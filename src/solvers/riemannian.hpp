#pragma once

#include "eigenscape/eigenpairs.hpp"
#include "solvers/ritz_pairs.hpp"

namespace eigenscape::detail {

/// Empty for the other methods.
std::string_view riemannian_name(Method method);

inline bool is_riemannian(Method method) { return !riemannian_name(method).empty(); }

template <Scalar T>
struct RiemannianRound {
  Method method;
  double margin;    ///< Residuals are driven to this fraction of what the test allows.
  Tall<T> start;    ///< Any number of orthonormal columns.
  Tall<T> escapes;  ///< Directions that beat the last of them.
};

/// Descends the Brockett cost until the span has converged, the descent stalls or the run must end.
/// Returns the k Ritz pairs of that span.
template <Scalar T>
RitzPairs<T> riemannian(Problem<T>& problem, RiemannianRound<T> round, Path<T>& path);

}  // namespace eigenscape::detail
