#pragma once

#include "transforms/inverter.hpp"
#include "transforms/transform.hpp"

namespace eigenscape::detail {

/// Factors are exact for a pencil whose entries are a little off. This states the residuals in the
/// pencil itself, and allows for what that error can do to the values found, and to all others.
/// The solution is in the units of the scaled pencil, and its vectors are the x of Ax = λMx.
template <Scalar T>
void allow_for_factors(const Pencil<T>& pencil, const Inverse<T>& inverse, Solution<T>& solution);

}  // namespace eigenscape::detail
