#pragma once

#include "driver/strategy.hpp"

namespace eigenscape::detail {

/// Solves, judges and escapes in turn, until the pairs are certified, need deflation, or the run
/// must end. It always returns k pairs.
template <Scalar T>
Outcome<T> search(Problem<T>& problem, const Strategy<T>& strategy);

}  // namespace eigenscape::detail
