#pragma once

#include <memory>

#include "backend/cpu/kernel_table.hpp"
#include "eigenscape/matrix.hpp"
#include "factor/graph.hpp"

namespace eigenscape::detail {

/// The block [a b̄; b d], where b is not zero.
template <class W>
struct Pair {
  double a;
  W b;
  double d;

  /// Over |b|, so that it cannot underflow.
  [[nodiscard]] double determinant() const { return a / std::abs(b) * d - std::abs(b); }

  [[nodiscard]] Pair inverse() const {
    const double size = std::abs(b);
    const double det = determinant();
    return {d / size / det, -b / size / det, a / size / det};
  }
};

/// The elimination of one branch, recorded as it goes. These are the steps of a congruence that
/// takes the matrix to D, whose diagonal blocks have one or two rows. A row's name is its place in
/// the plan.
template <class W>
class Steps {
 public:
  using Names = std::span<const std::int32_t>;

  explicit Steps(Index expected_entries) : expected_(expected_entries) {}

  void add_pivot(double pivot);
  void add_pivot(const Pair<W>& pivot);
  /// Columns of the unit triangle L, for the pivots added since the last panel.
  void add_panel(Names names, MatrixRef<W> L);
  /// Takes M times the `carriers` from the `inner` rows.
  void add_mixing(Names inner, Names carriers, MatrixRef<W> M);

  std::vector<Panel<W>> panels;
  Nodes rows;                                    ///< Those that the panels list.
  Nodes order;                                   ///< The name of each pivot's row.
  std::vector<double> pivots;                    ///< One for the rows of a pair.
  std::vector<std::pair<Index, Pair<W>>> pairs;  ///< The first row and the inverse of each.
  Index entries = 0;
  Index negative_pivots = 0;
  Index zero_pivots = 0;

 private:
  /// Stores A by rows, of which the first `own` end before the diagonal.
  const W* store(MatrixRef<W> A, Index own);

  Index expected_;
  std::vector<std::shared_ptr<void>> memory_;
  std::span<W> free_;
};

}  // namespace eigenscape::detail
