#pragma once

#include <functional>

#include "eigenscape/scalar.hpp"

namespace eigenscape::detail {

/// Called every few milliseconds of a long job, on the caller's thread. It may throw, or be empty.
using Poll = std::function<void()>;

}  // namespace eigenscape::detail
