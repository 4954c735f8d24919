#pragma once

#include "models/synchronisation/newton.hpp"

namespace eigenscape::detail {

/// By about how much the least cost would rise if one of these edges counted too. That is far
/// below its residual where the other edges leave its ends loose, as drifting odometry does.
/// X must be stationary.
Vector innovations(const ChordalCost& cost, Newton& newton, const Stack& X,
                   std::span<const Index> links, std::uint64_t seed);

}  // namespace eigenscape::detail
