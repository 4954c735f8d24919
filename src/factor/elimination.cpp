#include "factor/elimination.hpp"

#include <algorithm>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

#include "core/scalars.hpp"
#include "factor/minimum_degree.hpp"

namespace eigenscape::detail {
namespace {

/// The neighbours of a node, counted as work.
std::span<const std::int32_t> around(const Graph& graph, Index node, Poller& poller) {
  poller.count(2 + std::ssize(graph.around(node)));
  return graph.around(node);
}

template <class W>
std::optional<Graph> pattern_of(const Entries<W>& A, Poller& poller) {
  // The ordering has 32-bit indices, and several scores for each node.
  constexpr Index most = std::numeric_limits<std::int32_t>::max();
  if (A.size >= most / 8) {
    return std::nullopt;
  }
  std::vector<Index> ends(A.size + 1, 1);
  A.for_each(poller, [&](Index i, Index j, W) { ++ends[i], ++ends[j]; });
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), Index{0});
  if (ends.back() > most) {
    return std::nullopt;
  }
  const auto listed = std::make_unique_for_overwrite<std::int32_t[]>(ends.back());
  const auto list = [&](Index i, Index j) { listed[ends[i]++] = static_cast<std::int32_t>(j); };
  A.for_each(poller, [&](Index i, Index j, W) { list(i, j), list(j, i); });

  Graph graph{{0}, {}};
  graph.neighbours.reserve(ends.back() / 2 + A.size);
  std::vector<Index> seen_from(A.size, -1);
  for (Index i = 0, p = 0; i < A.size; ++i) {
    for (list(i, i); p < ends[i]; ++p) {
      poller.count(1);
      if (std::exchange(seen_from[listed[p]], i) != i) {
        graph.neighbours.push_back(listed[p]);
      }
    }
    graph.offsets.push_back(static_cast<std::int32_t>(graph.neighbours.size()));
  }
  return graph;
}

std::vector<std::int32_t> nodes_by_place(const std::vector<std::int32_t>& places, Poller& poller) {
  std::vector<std::int32_t> nodes(places.size());
  for (std::int32_t node = 0; node < std::ssize(places); ++node) {
    nodes[places[node]] = node;
    poller.count(1);
  }
  return nodes;
}

Graph renumbered(const Graph& graph, const std::vector<std::int32_t>& places, Poller& poller) {
  Graph other{{0}, {}};
  other.neighbours.reserve(graph.neighbours.size());
  other.offsets.reserve(graph.offsets.size());
  for (const Index node : nodes_by_place(places, poller)) {
    for (const Index neighbour : around(graph, node, poller)) {
      other.neighbours.push_back(places[neighbour]);
    }
    other.offsets.push_back(static_cast<std::int32_t>(other.neighbours.size()));
  }
  return other;
}

/// Of the places, by Liu's algorithm.
std::vector<Index> elimination_tree(const Graph& graph, const std::vector<std::int32_t>& places,
                                    Poller& poller) {
  const Index n = std::ssize(places);
  const std::vector<std::int32_t> nodes = nodes_by_place(places, poller);
  std::vector<Index> parents(n, n);
  std::vector<Index> shortcuts(n, n);
  for (Index j = 0; j < n; ++j) {
    for (const Index neighbour : around(graph, nodes[j], poller)) {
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

std::vector<std::int32_t> postorder(const std::vector<Index>& parents, Poller& poller) {
  const Index n = std::ssize(parents);
  std::vector<std::int32_t> places(n);
  const std::vector<Index> sizes = subtree_sizes(parents, poller);
  // Each subtree takes the last free stretch of its parent's, and its root the end of that.
  std::vector<Index> free_until(n + 1, n);
  for (Index j = n; j-- > 0;) {
    free_until[j] = free_until[parents[j]] - 1;
    places[j] = static_cast<std::int32_t>(free_until[j]);
    free_until[parents[j]] -= sizes[j];
    poller.count(1);
  }
  return places;
}

}  // namespace

template <class W>
Elimination::Elimination(const Entries<W>& A, const Poll& poll) {
  Poller poller(poll);
  if (A.is_dense) {
    order_densely(A.size);
  } else if (auto pattern = pattern_of(A, poller)) {
    graph_ = *std::move(pattern);
    order_by_degree(poller);
    count_columns(poller);
  } else {
    entries_ = multiplications_ = infinity;
  }
  for (const Index count : counts_) {
    entries_ += static_cast<double>(count);
    multiplications_ += static_cast<double>(count) * static_cast<double>(count) / 2;
  }
}

void Elimination::order_densely(Index n) {
  for (Index j = 0; j < n; ++j) {
    places_.push_back(static_cast<std::int32_t>(j));
    parents_.push_back(j + 1);
    counts_.push_back(n - j);
  }
}

void Elimination::order_by_degree(Poller& poller) {
  places_ = minimum_degree_places(graph_, poller);
  const Index n = std::ssize(places_);
  const std::vector<Index> tree = elimination_tree(graph_, places_, poller);
  const std::vector<std::int32_t> post = postorder(tree, poller);
  parents_.resize(n);
  for (Index j = 0; j < n; ++j) {
    places_[j] = post[places_[j]];
    parents_[post[j]] = tree[j] == n ? n : post[tree[j]];
    poller.count(2);
  }
  graph_ = renumbered(graph_, places_, poller);
}

/// Gilbert, Ng and Peyton (1994). Each row of L is a subtree, which adds one at its leaves, and
/// takes one away where their paths join and above its root.
void Elimination::count_columns(Poller& poller) {
  const Index n = graph_.size();
  const std::vector<Index> sizes = subtree_sizes(parents_, poller);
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
  counts_.assign(n + 1, 0);
  for (Index j = 0; j < n; ++j) {
    for (const Index row : around(graph_, j, poller)) {
      if (row >= j && std::exchange(last_neighbour[row], j) <= j - sizes[j]) {
        ++counts_[j];
        if (const Index leaf = std::exchange(last_leaf[row], j); leaf >= 0) {
          --counts_[root_of(leaf)];
        }
      }
    }
    merged_into[j] = parents_[j];
    counts_[parents_[j]] += counts_[j] - 1;
  }
  counts_.pop_back();
}

/// A column joins its child's panel while that stores few zeros.
std::vector<Index> Elimination::panel_borders(Index widest) const {
  std::vector<Index> borders{0};
  Index needed = counts_[0];
  for (Index j = 1; j < std::ssize(counts_); ++j) {
    const Index width = j + 1 - borders.back();
    const Index stored = width * counts_[j] + width * (width - 1) / 2;
    needed += counts_[j];
    if (parents_[j - 1] != j || width > widest || stored > needed + needed / 10 + 4) {
      borders.push_back(j);
      needed = counts_[j];
    }
  }
  borders.push_back(std::ssize(counts_));
  return borders;
}

Panels Elimination::panels(Index widest, Poller& poller) const {
  const Index n = std::ssize(counts_);
  Panels panels{panel_borders(widest), {0}, {0}, {}};
  std::vector<Index> taken_by(n, -1);
  std::vector<Index> orphans;  // In postorder, a panel's children are the latest of these.
  for (Index p = 0; p < panels.count(); ++p) {
    const Index first = panels.first_column[p];
    const Index end = panels.first_column[p + 1];
    const auto take = [&](Index row) {
      if (row >= first && std::exchange(taken_by[row], p) != p) {
        panels.rows.push_back(static_cast<std::int32_t>(row));
      }
    };
    for (Index j = first; j < (graph_.offsets.empty() ? n : first); ++j) {
      take(j);
    }
    for (Index j = first; j < end && !graph_.offsets.empty(); ++j) {
      std::ranges::for_each(around(graph_, j, poller), take);
    }
    while (!orphans.empty() && parents_[panels.first_column[orphans.back() + 1] - 1] < end) {
      for (Index at = panels.first_row[orphans.back()]; at < panels.first_row[orphans.back() + 1];
           ++at) {
        take(panels.rows[at]);
      }
      poller.count(panels.height(orphans.back()));
      orphans.pop_back();
    }
    orphans.push_back(p);
    std::sort(panels.rows.begin() + panels.first_row[p], panels.rows.end());
    panels.first_row.push_back(std::ssize(panels.rows));
    poller.count(8 * panels.height(p));
    panels.first_value.push_back(panels.first_value[p] + panels.width(p) * panels.height(p));
  }
  return panels;
}

template Elimination::Elimination(const Entries<double>&, const Poll&);
template Elimination::Elimination(const Entries<std::complex<double>>&, const Poll&);

}  // namespace eigenscape::detail
