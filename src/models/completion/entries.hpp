#pragma once

#include <optional>

#include "eigenscape/operator.hpp"
#include "refine/observations.hpp"

namespace eigenscape::detail {

/// The entries of the user's matrix, with repeats averaged.
/// @throws InvalidArgument unless Y is stored and finite, but for the holes of a dense one.
Observations observed_entries(const Operator<double>& Y, std::optional<bool> symmetric);

}  // namespace eigenscape::detail
