#pragma once

#include "operators/linear_map.hpp"

namespace eigenscape::detail {

/// SAS on the host, for a symmetric A and S = diag(scaling). If A has no values they are all ones,
/// and only its pattern is read. A is viewed.
MapPointer<double> adjacency_map(SparseRef<double> A, std::vector<double> scaling);

}  // namespace eigenscape::detail
