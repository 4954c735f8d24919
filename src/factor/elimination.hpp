// The order in which a Hermitian matrix is factorised, and what that will cost.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/scalars.hpp"
#include "factor/poll.hpp"

namespace eigenscape::detail {

/// A Hermitian matrix, read entry by entry. Both triangles are visited, and repeats add up.
template <class W>
struct Entries {
  Index size = 0;
  bool is_dense = false;
  std::function<void(const EntryVisitor<W>&)> visit;

  /// As `visit`, with polls.
  template <class Visitor>
  void for_each(Poller& poller, Visitor visitor) const {
    visit([&](Index row, Index col, W value) {
      poller.count(2);
      visitor(row, col, value);
    });
  }
};

/// A symmetric pattern with a full diagonal.
struct Graph {
  std::vector<std::int32_t> offsets;
  std::vector<std::int32_t> neighbours;

  [[nodiscard]] Index size() const { return std::ssize(offsets) - 1; }
  [[nodiscard]] std::span<const std::int32_t> around(Index node) const {
    return {neighbours.data() + offsets[node], neighbours.data() + offsets[node + 1]};
  }
};

/// Runs of columns of L that share their rows, each stored as a dense panel.
struct Panels {
  std::vector<Index> first_column;  ///< The first three lists end with one past the last panel.
  std::vector<Index> first_row;
  std::vector<Index> first_value;
  std::vector<std::int32_t> rows;  ///< Ascending, so a panel's own columns come first.

  [[nodiscard]] Index count() const { return std::ssize(first_column) - 1; }
  [[nodiscard]] Index width(Index p) const { return first_column[p + 1] - first_column[p]; }
  [[nodiscard]] Index height(Index p) const { return first_row[p + 1] - first_row[p]; }
  [[nodiscard]] std::span<const std::int32_t> rows_of(Index p) const {
    return std::span(rows).subspan(first_row[p], height(p));
  }
};

/// Planning takes time and memory in proportion to the matrix, however large its factor would be.
class Elimination {
 public:
  template <class W>
  explicit Elimination(const Entries<W>& A, const Poll& poll = {});

  /// Where each row of the matrix goes.
  [[nodiscard]] const std::vector<std::int32_t>& places() const { return places_; }
  /// The size of L, and the multiplications that make it. Infinite past the limit of the indices.
  [[nodiscard]] double entries() const { return entries_; }
  [[nodiscard]] double multiplications() const { return multiplications_; }
  [[nodiscard]] Panels panels(Index widest, Poller& poller) const;

 private:
  void order_densely(Index n);
  void order_by_degree(Poller& poller);
  void count_columns(Poller& poller);
  [[nodiscard]] std::vector<Index> panel_borders(Index widest) const;

  Graph graph_;  ///< In the new order. Empty for a dense matrix.
  std::vector<std::int32_t> places_;
  std::vector<Index> parents_;  ///< The elimination tree, in postorder; a root's is the size.
  std::vector<Index> counts_;   ///< Of the entries in each column of L.
  double entries_ = 0;
  double multiplications_ = 0;
};

}  // namespace eigenscape::detail
