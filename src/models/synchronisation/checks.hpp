#pragma once

#include "models/synchronisation/component.hpp"

namespace eigenscape::detail {

/// @throws InvalidArgument as `synchronise` does.
void check_edges(const Edges& edges, Group group, const SynchronisationOptions& model, FitJob& job);

}  // namespace eigenscape::detail
