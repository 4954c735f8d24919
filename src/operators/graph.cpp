#include "eigenscape/graph.hpp"

#include <numeric>

#include "backend/entries.hpp"
#include "core/disjoint_sets.hpp"
#include "core/text.hpp"
#include "eigenscape/runtime.hpp"
#include "operators/linear_map.hpp"

namespace eigenscape {
namespace {

using detail::refuse;

/// `source(add)` calls add(i, j, weight) for each entry.
template <class Source>
GraphMatrix graph_matrix(Index nodes, Source source) {
  return detail::compress<double, std::int64_t>(nodes, nodes, source);
}

/// A checked matrix of edge weights, which it views.
class EdgeWeights {
 public:
  explicit EdgeWeights(const Operator<double>& W)
      : stored_(W.undivided_map()->entries()), nodes_(W.rows()) {
    if (stored_ == nullptr || W.rows() != W.cols()) {
      refuse("a graph needs a real, square matrix of edge weights, and this is none.");
    }
    for_each([](Index i, Index j, double weight) {
      if (!std::isfinite(weight)) {
        refuse("the weight [", i, ", ", j, "] (indices from 0) is ", weight, ". Make it finite.");
      }
    });
  }

  [[nodiscard]] Index nodes() const { return nodes_; }

  /// A zero is no edge.
  template <class Visit>
  void for_each(Visit visit) const {
    detail::for_each_entry(*stored_, [&](Index i, Index j, double weight) {
      if (weight != 0) {
        visit(i, j, weight);
      }
    });
  }

  [[nodiscard]] std::vector<double> degrees() const {
    std::vector<double> sums(nodes_);
    for_each([&](Index i, Index /*j*/, double weight) { sums[i] += weight; });
    if (!std::ranges::all_of(sums, detail::is_finite<double>)) {
      refuse("a node's weights add up to infinity. Scale them down.");
    }
    return sums;
  }

 private:
  const detail::StoredMatrix<double>* stored_;
  Index nodes_;
};

/// For each node, the lowest one of its component.
std::vector<Index> component_roots(const EdgeWeights& W) {
  detail::DisjointSets components(W.nodes());
  W.for_each([&](Index i, Index j, double /*weight*/) { components.join(i, j); });
  std::vector<Index> roots(W.nodes());
  for (Index node = 0; node < W.nodes(); ++node) {
    roots[node] = components.root(node);
  }
  return roots;
}

}  // namespace

GraphMatrix adjacency(Index nodes, std::span<const Edge> edges) {
  if (nodes < 1) {
    refuse("the graph has ", nodes, " nodes. It needs at least one.");
  }
  // Two offsets for each node, and two indexed entries for each edge.
  require_memory(16 * static_cast<double>(nodes) + 32 * static_cast<double>(edges.size()),
                 "the graph", "Number the nodes without gaps.");
  for (const Edge& edge : edges) {
    if (std::min(edge.from, edge.to) < 0 || std::max(edge.from, edge.to) >= nodes) {
      refuse("edge ", &edge - edges.data(), " (from 0) joins ", edge.from, " and ", edge.to,
             ". Number the nodes from 0 to ", nodes - 1, ".");
    }
    if (!std::isfinite(edge.weight)) {
      refuse("edge ", &edge - edges.data(), " (from 0) has the weight ", edge.weight,
             ". Make it finite.");
    }
  }
  return graph_matrix(nodes, [&](auto add) {
    for (const Edge& edge : edges) {
      if (edge.from != edge.to) {
        add(edge.from, edge.to, edge.weight);
        add(edge.to, edge.from, edge.weight);
      }
    }
  });
}

GraphMatrix laplacian(const Operator<double>& weights) {
  const EdgeWeights W(weights);
  const std::vector<double> degrees = W.degrees();
  return graph_matrix(W.nodes(), [&](auto add) {
    for (Index i = 0; i < W.nodes(); ++i) {
      add(i, i, degrees[i]);
    }
    W.for_each([&](Index i, Index j, double weight) { add(i, j, -weight); });
  });
}

GraphMatrix normalised_adjacency(const Operator<double>& weights) {
  const EdgeWeights W(weights);
  std::vector<double> scaling;
  for (const double degree : W.degrees()) {
    if (degree < 0) {
      refuse("node ", scaling.size(), " has the negative degree ", degree,
             ", so the graph cannot be normalised. Use the adjacency matrix or the Laplacian.");
    }
    scaling.push_back(degree > 0 ? 1 / std::sqrt(degree) : 0);
  }
  return graph_matrix(W.nodes(), [&](auto add) {
    W.for_each([&](Index i, Index j, double weight) {
      // In an order that an entry shares with its mirror image, so that the two round alike.
      add(i, j, scaling[std::min(i, j)] * weight * scaling[std::max(i, j)]);
    });
  });
}

Subgraph largest_component(const Operator<double>& weights) {
  const EdgeWeights W(weights);
  const std::vector<Index> roots = component_roots(W);
  std::vector<Index> sizes(W.nodes());
  for (const Index root : roots) {
    ++sizes[root];
  }
  const Index largest = std::ranges::max_element(sizes) - sizes.begin();
  Subgraph kept;
  std::vector<Index> renumbered(W.nodes());
  for (Index node = 0; node < W.nodes(); ++node) {
    if (roots[node] == largest) {
      renumbered[node] = std::ssize(kept.nodes);
      kept.nodes.push_back(node);
    }
  }
  kept.weights = graph_matrix(std::ssize(kept.nodes), [&](auto add) {
    W.for_each([&](Index i, Index j, double weight) {
      if (roots[i] == largest) {
        add(renumbered[i], renumbered[j], weight);
      }
    });
  });
  return kept;
}

}  // namespace eigenscape
