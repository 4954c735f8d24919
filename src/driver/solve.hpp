#pragma once

#include "driver/strategy.hpp"
#include "transforms/transform.hpp"

namespace eigenscape::detail {

/// The driver: solves, judges, escapes and deflates. A spent budget is no error. If the criterion
/// comes to hold, it stops with the best pairs so far, says so, and leaves the budget running.
/// @throws Interruption if the budget ends inside a product, before there are any pairs.
template <Scalar T>
Solution<T> solve(const Target<T>& target, Strategy<T> strategy, Budget& budget,
                  Budget::Criterion is_too_slow = {});

}  // namespace eigenscape::detail
