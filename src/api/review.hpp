#pragma once

#include "api/route.hpp"

namespace eigenscape::detail {

/// Takes the way back from a route's solution. Where that shows rounding in the factors to have
/// mattered, it solves again, and returns the better.
template <Scalar T>
Solution<T> reviewed(Route<T>& route);

}  // namespace eigenscape::detail
