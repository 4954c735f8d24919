// Checks on the points, directions and weights that users pass.
#pragma once

#include <string_view>

#include "geometry/stiefel.hpp"

namespace eigenscape::detail {

/// X on the back end, rid of what rounding has left of its departure from orthonormal.
template <Scalar T>
Tall<T> checked_point(const Stiefel<T>& manifold, MatrixRef<T> X, std::string_view role = "X");

/// The tangent part of a user's U, which must be finite and have the shape of X.
template <Scalar T>
Tall<T> tangent_part(const Stiefel<T>& manifold, ConstBlock<T> X, MatrixRef<T> U,
                     std::string_view role);

void check_same_shape(Index rows, Index cols, Index other_rows, Index other_cols,
                      std::string_view role);

/// (r, …, 1) if none are given.
std::vector<double> checked_weights(std::span<const double> weights, Index r);

}  // namespace eigenscape::detail
