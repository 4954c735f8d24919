#pragma once

#include "core/budget.hpp"
#include "operators/linear_map.hpp"

namespace eigenscape::detail {

/// A⁻¹ for a Hermitian A that is known only through its products (Paige and Saunders 1975). Each
/// solve runs until its residual is `tol` of the right-hand side, or as small as rounding allows.
/// One that cannot get there makes the run give up. A limit throws an `Interruption`.
template <Scalar T>
MapPointer<T> iterative_inverse(const MapPointer<T>& A, double tol, Budget& budget);

}  // namespace eigenscape::detail
