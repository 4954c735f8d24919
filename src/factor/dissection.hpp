#pragma once

#include "factor/graph.hpp"

namespace eigenscape::detail {

/// Where each node goes in an order of nested dissection. Nothing if the graph has no small
/// separator, or the library was built without METIS.
std::optional<Nodes> dissection_places(const Graph& graph, Poller& poller);

}  // namespace eigenscape::detail
