#pragma once

#include "factor/graph.hpp"

namespace eigenscape::detail {

/// Where each node goes in an order of elimination that makes little fill. The nodes that are
/// `held` follow the others, in their own order, and any hubs follow those.
Nodes minimum_degree_places(const Graph& graph, Poller& poller, const Nodes& held = {});

}  // namespace eigenscape::detail
