#pragma once

#include "operators/linear_map.hpp"

namespace eigenscape::detail {

/// The matrix of which each process of `range` has its rows, with all their columns, on the host.
/// The columns are shared out like the rows if it is square, and else evenly.
template <Scalar T>
MapPointer<T> distributed(MapPointer<T> rows, const Space<T>& range);

}  // namespace eigenscape::detail
