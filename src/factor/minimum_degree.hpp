#pragma once

#include "factor/elimination.hpp"

namespace eigenscape::detail {

/// Where each node goes in an order of elimination that makes little fill.
std::vector<std::int32_t> minimum_degree_places(const Graph& graph, Poller& poller);

}  // namespace eigenscape::detail
