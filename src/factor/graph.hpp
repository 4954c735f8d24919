// The pattern of a Hermitian matrix.
#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/scalars.hpp"
#include "eigenscape/sparse.hpp"
#include "factor/poll.hpp"

namespace eigenscape::detail {

/// A Hermitian matrix, read entry by entry. Both triangles are visited, and repeats add up.
template <class W>
struct Entries {
  Index size = 0;
  bool is_dense = false;
  std::function<void(const EntryVisitor<W>&)> visit;
  /// In place of `visit`, which costs two calls for each entry.
  std::optional<SparseRef<W>> columns = {};

  /// As `visit`, with polls.
  template <class Visitor>
  void for_each(Poller& poller, Visitor visitor) const {
    if (const std::optional<SparseRef<W>> A = columns) {
      for (Index j = 0; j < size; ++j) {
        for (Index p = A->offsets[j], end = A->offsets[j + 1]; p < end; ++p) {
          visitor(Index{A->indices[p]}, j, A->values[p]);
        }
        poller.count(1 + A->offsets[j + 1] - A->offsets[j]);
      }
      return;
    }
    visit([&](Index row, Index col, W value) {
      poller.count(2);
      visitor(row, col, value);
    });
  }
};

using Nodes = std::vector<std::int32_t>;

/// A symmetric pattern with a full diagonal.
struct Graph {
  Nodes offsets;
  Nodes neighbours;

  [[nodiscard]] Index size() const { return std::ssize(offsets) - 1; }
  [[nodiscard]] std::span<const std::int32_t> around(Index node) const {
    return {neighbours.data() + offsets[node], neighbours.data() + offsets[node + 1]};
  }
  /// The same, counted as work.
  std::span<const std::int32_t> around(Index node, Poller& poller) const {
    poller.count(2 + std::ssize(around(node)));
    return around(node);
  }
  /// A hub would slow every step of an ordering, and comes last in any good order.
  [[nodiscard]] bool is_hub(Index node) const {
    return static_cast<double>(around(node).size()) > std::max(16.0, 10 * std::sqrt(size()));
  }
};

/// Nothing if it would not fit 32-bit indices.
template <class W>
std::optional<Graph> pattern_of(const Entries<W>& A, Poller& poller);

/// A mesh has several unknowns in a row at each of its nodes. Where the pattern is nearly that of
/// full blocks, the graph becomes that of the blocks. Returns their size.
Index merge_blocks(Graph& graph, Poller& poller);

Nodes nodes_by_place(const Nodes& places);
Graph renumbered(const Graph& graph, const Nodes& places, Poller& poller);

}  // namespace eigenscape::detail
