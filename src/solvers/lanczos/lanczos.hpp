#pragma once

#include "solvers/solver.hpp"

namespace eigenscape::detail {

/// Block thick-restart Lanczos. With `has_spares` it also returns a few pairs beyond the k wanted,
/// which make the certificate cheaper.
template <Scalar T>
SolverPointer<T> lanczos(Problem<T>& problem, bool has_spares);

}  // namespace eigenscape::detail
