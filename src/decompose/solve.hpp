#pragma once

#include "decompose/search.hpp"

namespace eigenscape::detail {

/// Up to this size the direct method is always the faster.
inline constexpr Index always_direct = 100;

inline Index default_budget(Index n, Index k) { return 100'000 + 20 * n + 200 * k; }

/// Chooses a method, unless the strategy names one, and runs it.
template <Scalar T>
Outcome<T> solve(Problem<T>& problem, const Strategy<T>& strategy);

}  // namespace eigenscape::detail
