// The matrices of a graph. Each takes a few passes over the edges.
#pragma once

#include <span>
#include <vector>

#include "eigenscape/operator.hpp"

namespace eigenscape {

/// CSR, with sorted rows and no repeats.
using GraphMatrix = SparseMatrix<double, std::int64_t>;

struct Edge {
  Index from = 0;  ///< Nodes count from 0.
  Index to = 0;
  double weight = 1;
};

/// The symmetric W of an undirected graph. List each edge once, in either direction: repeats add
/// up. Self-loops are dropped.
/// @throws InvalidArgument unless there is a node, and each edge has two of them and a finite
/// weight.
[[nodiscard]] GraphMatrix adjacency(Index nodes, std::span<const Edge> edges);

// The rest take a dense or sparse W of edge weights. D holds the degrees, which are its row sums.
// They throw `InvalidArgument` unless W is stored, square and finite.

/// D − W.
/// @throws InvalidArgument if a degree overflows.
[[nodiscard]] GraphMatrix laplacian(const Operator<double>& weights);

/// D^−½ W D^−½, with zeros for a node of degree zero. The normalised Laplacian is I minus this: it
/// has the same eigenvectors, and its smallest eigenvalues are one minus the largest of this.
/// @throws InvalidArgument if a degree is negative or overflows.
[[nodiscard]] GraphMatrix normalised_adjacency(const Operator<double>& weights);

struct Subgraph {
  std::vector<Index> nodes;  ///< Each one's number in the whole graph. Ascending.
  GraphMatrix weights;
};

/// Directions are ignored. Of equally large components, it is the one with the lowest node.
[[nodiscard]] Subgraph largest_component(const Operator<double>& weights);

}  // namespace eigenscape
