#pragma once

#include "models/synchronisation/chordal.hpp"

namespace eigenscape::detail {

/// Moves each node that more of its edges would place elsewhere: small steps cannot free one that a
/// false edge has caught. An edge agrees if it costs at most `limit`. Returns whether any has
/// moved.
bool outvote(const ChordalCost& cost, Stack& X, const std::vector<bool>& is_trusted, double limit);

}  // namespace eigenscape::detail
