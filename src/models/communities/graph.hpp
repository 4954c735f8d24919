#pragma once

#include <string>

#include "eigenscape/operator.hpp"

namespace eigenscape::detail {

/// An undirected graph with no self-loops, on those nodes of the user's that have an edge.
struct Network {
  SparseMatrix<double> edges;  ///< The largest weight is one. If all are, there are no values.
  Index all_nodes = 0;
  std::vector<Index> origins;  ///< The user's number for each node.
  std::vector<double> degrees;
  std::vector<std::vector<Index>> components;  ///< Their nodes, the heaviest component first.
  Index depth = 0;    ///< The most edges between a node and the first of its component.
  double volume = 0;  ///< The sum of the degrees.
  double unit = 1;    ///< What a weight of one is to the user.
  std::vector<std::string> notices;

  /// @throws InvalidArgument if there is no edge, or a weight is negative or not finite.
  explicit Network(const Operator<double>& weights);

  [[nodiscard]] Index size() const { return edges.rows; }
  [[nodiscard]] double weight(Index p) const { return edges.values.empty() ? 1 : edges.values[p]; }
  [[nodiscard]] double neighbours(Index node) const {
    return static_cast<double>(edges.offsets[node + 1] - edges.offsets[node]);
  }
};

struct Quality {
  double modularity = 0;
  /// The log-likelihood of the degree-corrected block model (Karrer and Newman 2011), per edge.
  double likelihood = 0;
  /// How clean the split is, times the root of how large it is. The likelihood is the information
  /// that the label at one end of an edge gives about the other, and the first factor is its share
  /// of the labels' entropy. The second is that entropy, with every edge counted alike. The
  /// likelihood alone would sooner halve a large group than find a small one, and the share alone
  /// would cut off a dangling tree.
  double merit = 0;
};

/// Nodes with the label −1 are one more group in the modularity. In the other two, which an extra
/// group would raise, they join community 0.
Quality quality_of(const Network& graph, const std::vector<Index>& labels, Index k);

}  // namespace eigenscape::detail
