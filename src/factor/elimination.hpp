// The order in which a Hermitian matrix is factorised, and what that will cost.
#pragma once

#include "factor/tree.hpp"

namespace eigenscape::detail {

/// Runs of columns of L that share their rows, in postorder.
struct Fronts {
  std::vector<Index> first_column;  ///< Both lists end with one past the last front.
  std::vector<Index> first_row;
  Nodes rows;  ///< Ascending, so a front's own columns come first.

  [[nodiscard]] Index count() const { return std::ssize(first_column) - 1; }
  [[nodiscard]] Index width(Index p) const { return first_column[p + 1] - first_column[p]; }
  [[nodiscard]] Index height(Index p) const { return first_row[p + 1] - first_row[p]; }
  [[nodiscard]] std::span<const std::int32_t> rows_of(Index p) const {
    return std::span(rows).subspan(first_row[p], height(p));
  }
};

/// What factors need, unless pivoting delays many rows. Infinite past the limit of the indices.
struct Fill {
  double rows = 0;
  double entries = 0;  ///< Of L.
  double multiplications = 0;
  double peak_entries = 0;  ///< With the fronts, while they are made.

  /// Of making them, and of one solve, in the units of `Hints::cost`.
  [[nodiscard]] double cost() const;
  [[nodiscard]] double cost_of_solve() const;
};

/// Planning takes time and memory in proportion to the matrix, however large its factor would be.
class Elimination {
 public:
  /// In an order of minimum degree.
  template <class W>
  explicit Elimination(const Entries<W>& A, const Poll& poll = {});

  /// Tries nested dissection too, once, if that may repay its time. The cheaper order is kept.
  Elimination& improve(const Poll& poll = {});
  /// The least that `improve` and the factors could cost together.
  [[nodiscard]] double least_cost() const;

  /// For a matrix that has a full block of this size in place of each entry.
  [[nodiscard]] Elimination in_blocks(Index size) const;

  [[nodiscard]] const Fill& fill() const { return fill_; }
  /// Where each row of the matrix goes.
  [[nodiscard]] Nodes places() const;
  [[nodiscard]] Fronts fronts(Poller& poller) const;

 private:
  [[nodiscard]] double cost_of_dissection() const;
  [[nodiscard]] std::vector<Index> front_borders() const;

  Index block_ = 1;  ///< The rows that each node of the tree stands for.
  Tree tree_;
  Fill fill_;
  bool may_improve_ = false;
};

/// What a first plan costs for a sparse matrix with this many entries.
double cost_of_planning(double rows, double entries);

}  // namespace eigenscape::detail
