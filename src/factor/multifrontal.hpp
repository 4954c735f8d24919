#pragma once

#include "factor/branches.hpp"
#include "factor/factors.hpp"
#include "factor/front.hpp"

namespace eigenscape::detail {

/// Ends a factorisation whose pivot in the row of this name cannot be used.
struct Breakdown {
  Index name = 0;
};

/// LDLᴴ by fronts (Duff and Reid 1983). Each sums its columns of the matrix, and what is left of
/// its children's fronts. Threads take whole subtrees, and then share the updates of those above.
template <class W>
class Multifrontal {
 public:
  Multifrontal(const Entries<W>& A, const Elimination& plan, const Poll& poll)
      : poll_(poll),
        poller_(poll),
        names_(plan.places()),
        fronts_(plan.fronts(poller_)),
        triangle_(A, names_, poller_) {}

  /// As `Triangle` has them: the first by row, and the second by name.
  [[nodiscard]] std::vector<double> balancing_scales();
  [[nodiscard]] std::vector<double> diagonal_sizes() { return triangle_.diagonal_sizes(poller_); }
  [[nodiscard]] Index row_of(Index name) const {
    return std::ranges::find(names_, name) - names_.begin();
  }

  /// Takes the pivots in the plan's order, as the rule gives them. Threads call it at once.
  std::shared_ptr<const Factors<W>> in_order(const PivotRule<W>& rule) { return run(rule, {}, {}); }
  /// Chooses stable pivots, after adding any `moves` to the diagonal and scaling rows and columns.
  /// Both are by row. Null if the matrix proves exactly singular.
  std::shared_ptr<const Factors<W>> with_pivoting(const std::vector<double>& scales,
                                                  const std::vector<double>& moves = {});

 private:
  std::shared_ptr<const Factors<W>> run(const PivotRule<W>& rule, const std::vector<double>& scales,
                                        const std::vector<double>& moves);

  Poll poll_;
  Poller poller_;
  Nodes names_;  ///< Of each row of the matrix.
  Fronts fronts_;
  Triangle<W> triangle_;
};

}  // namespace eigenscape::detail
