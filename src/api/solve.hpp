#pragma once

#include "api/search.hpp"
#include "api/within.hpp"

namespace eigenscape::detail {

/// Up to this size the direct method is always the faster.
inline constexpr Index always_direct = 100;

/// Chooses a method, unless the strategy names one, and runs it.
template <Scalar T>
Outcome<T> solve(Problem<T>& problem, const Strategy<T>& strategy);

}  // namespace eigenscape::detail
