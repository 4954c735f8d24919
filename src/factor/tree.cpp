#include "factor/tree.hpp"

#include <numeric>

namespace eigenscape::detail {
namespace {

/// Of the places, by Liu's algorithm.
std::vector<Index> elimination_tree(const Graph& graph, const Nodes& places, Poller& poller) {
  const Index n = std::ssize(places);
  const Nodes nodes = nodes_by_place(places);
  std::vector<Index> parents(n, n);
  std::vector<Index> shortcuts(n, n);
  for (Index j = 0; j < n; ++j) {
    for (const Index neighbour : graph.around(nodes[j], poller)) {
      for (Index node = places[neighbour]; node < j;) {
        const Index above = std::exchange(shortcuts[node], j);
        parents[node] = above == n ? j : parents[node];
        node = above;
      }
    }
  }
  return parents;
}

/// The size of each node's subtree, and of the whole forest.
std::vector<Index> subtree_sizes(const std::vector<Index>& parents, Poller& poller) {
  std::vector<Index> sizes(parents.size() + 1, 1);
  for (Index j = 0; j < std::ssize(parents); ++j) {
    sizes[parents[j]] += sizes[j];
    poller.count(1);
  }
  return sizes;
}

/// Each node's largest subtree comes just before it, since that is likeliest to share its front.
Nodes postorder(const std::vector<Index>& parents, Poller& poller) {
  const Index n = std::ssize(parents);
  const std::vector<Index> sizes = subtree_sizes(parents, poller);
  std::vector<Index> largest(n + 1, -1);
  for (Index j = 0; j < n; ++j) {
    Index& child = largest[parents[j]];
    child = child < 0 || sizes[j] >= sizes[child] ? j : child;
  }
  // Each other subtree takes the last free stretch of its parent's, and its root the end of that.
  Nodes places(n + 1, static_cast<std::int32_t>(n));
  std::vector<Index> free_until(n + 1);
  for (Index j = n; j >= 0; --j) {
    if (j < n) {
      const Index parent = parents[j];
      const bool is_last = largest[parent] == j;
      places[j] = static_cast<std::int32_t>((is_last ? places[parent] : free_until[parent]) - 1);
      free_until[parent] -= is_last ? 0 : sizes[j];
    }
    free_until[j] = places[j] - (largest[j] < 0 ? 0 : sizes[largest[j]]);
    poller.count(2);
  }
  places.pop_back();
  return places;
}

/// Gilbert, Ng and Peyton (1994). Each row of L is a subtree, which adds one at its leaves, and
/// takes one away where their paths join and above its root.
std::vector<Index> column_counts(const Graph& graph, const std::vector<Index>& parents,
                                 Poller& poller) {
  const Index n = graph.size();
  const std::vector<Index> sizes = subtree_sizes(parents, poller);
  std::vector<Index> last_neighbour(n, -1);
  std::vector<Index> last_leaf(n, -1);
  std::vector<Index> merged_into(n + 1);
  std::iota(merged_into.begin(), merged_into.end(), 0);
  const auto root_of = [&](Index node) {
    while (merged_into[node] != node) {
      node = merged_into[node] = merged_into[merged_into[node]];
    }
    return node;
  };
  std::vector<Index> counts(n + 1);
  for (Index j = 0; j < n; ++j) {
    for (const Index row : graph.around(j, poller)) {
      if (row >= j && std::exchange(last_neighbour[row], j) <= j - sizes[j]) {
        ++counts[j];
        if (const Index leaf = std::exchange(last_leaf[row], j); leaf >= 0) {
          --counts[root_of(leaf)];
        }
      }
    }
    merged_into[j] = parents[j];
    counts[parents[j]] += counts[j] - 1;
  }
  counts.pop_back();
  return counts;
}

}  // namespace

Tree tree_of(const Graph& graph, Nodes places, Poller& poller) {
  const Index n = std::ssize(places);
  const std::vector<Index> above = elimination_tree(graph, places, poller);
  const Nodes post = postorder(above, poller);
  Tree tree{std::move(places), {}, std::vector<Index>(n), {}};
  for (Index j = 0; j < n; ++j) {
    tree.places[j] = post[tree.places[j]];
    tree.parents[post[j]] = above[j] == n ? n : post[above[j]];
    poller.count(2);
  }
  tree.graph = renumbered(graph, tree.places, poller);
  tree.counts = column_counts(tree.graph, tree.parents, poller);
  return tree;
}

Tree dense_tree(Index n) {
  Tree tree;
  for (Index j = 0; j < n; ++j) {
    tree.places.push_back(static_cast<std::int32_t>(j));
    tree.parents.push_back(j + 1);
    tree.counts.push_back(n - j);
  }
  return tree;
}

}  // namespace eigenscape::detail
