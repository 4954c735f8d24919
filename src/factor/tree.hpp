#pragma once

#include "factor/graph.hpp"

namespace eigenscape::detail {

/// The elimination tree of a graph, whose nodes are numbered in its postorder.
struct Tree {
  Nodes places;                ///< Where each node has gone.
  Graph graph;                 ///< In the new order. Empty for a dense matrix.
  std::vector<Index> parents;  ///< A root's is the size.
  std::vector<Index> counts;   ///< Of the entries in each column of L.
};

/// Its order makes the same fill as `places` does.
Tree tree_of(const Graph& graph, Nodes places, Poller& poller);
Tree dense_tree(Index n);

}  // namespace eigenscape::detail
