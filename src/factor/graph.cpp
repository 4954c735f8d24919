#include "factor/graph.hpp"

#include <numeric>

#include "core/host_memory.hpp"

namespace eigenscape::detail {
namespace {

/// Full blocks have 1.6 times the entries of a solid whose exact zeros were left out, and at least
/// twice those of a scalar mesh.
constexpr double most_padding = 1.75;
/// Blocks are tried on one in so many rows first.
constexpr Index sampling_step = 61;

/// Of every `step`-th block, unless they would need too much padding.
std::optional<Graph> of_blocks(const Graph& graph, std::int32_t size, Index step, Poller& poller) {
  Graph blocks{{0}, {}};
  std::vector<Index> seen_from(graph.size() / size, -1);
  double entries = 0;
  for (Index i = 0; i < std::ssize(seen_from); i += step) {
    for (Index row = i * size; row < (i + 1) * size; ++row) {
      entries += static_cast<double>(graph.around(row).size());
      for (const std::int32_t j : graph.around(row, poller)) {
        if (std::exchange(seen_from[j / size], i) != i) {
          blocks.neighbours.push_back(j / size);
        }
      }
    }
    blocks.offsets.push_back(static_cast<std::int32_t>(blocks.neighbours.size()));
  }
  const double padded = static_cast<double>(blocks.neighbours.size()) * size * size;
  return padded <= most_padding * entries ? std::optional(std::move(blocks)) : std::nullopt;
}

}  // namespace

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
  const auto memory = allocate_once(ends.back() * sizeof(std::int32_t));
  auto* const listed = static_cast<std::int32_t*>(memory.get());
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

Index merge_blocks(Graph& graph, Poller& poller) {
  // Only large factors repay the zeros.
  constexpr Index least_rows = 3000;
  constexpr Index least_neighbours = 12;
  if (graph.size() < least_rows || std::ssize(graph.neighbours) < least_neighbours * graph.size()) {
    return 1;
  }
  for (const std::int32_t size : {6, 3, 2}) {
    if (graph.size() % size == 0 && of_blocks(graph, size, sampling_step, poller)) {
      if (auto blocks = of_blocks(graph, size, 1, poller)) {
        graph = *std::move(blocks);
        return size;
      }
    }
  }
  return 1;
}

Nodes nodes_by_place(const Nodes& places) {
  Nodes nodes(places.size());
  for (std::int32_t node = 0; node < std::ssize(places); ++node) {
    nodes[places[node]] = node;
  }
  return nodes;
}

Graph renumbered(const Graph& graph, const Nodes& places, Poller& poller) {
  Graph other{{0}, {}};
  other.neighbours.reserve(graph.neighbours.size());
  other.offsets.reserve(graph.offsets.size());
  for (const Index node : nodes_by_place(places)) {
    for (const Index neighbour : graph.around(node, poller)) {
      other.neighbours.push_back(places[neighbour]);
    }
    other.offsets.push_back(static_cast<std::int32_t>(other.neighbours.size()));
  }
  return other;
}

template std::optional<Graph> pattern_of(const Entries<double>&, Poller&);
template std::optional<Graph> pattern_of(const Entries<std::complex<double>>&, Poller&);

}  // namespace eigenscape::detail
