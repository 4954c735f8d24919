#pragma once

#include "models/cp/components.hpp"
#include "tensors/residual.hpp"

namespace eigenscape::detail {

/// The squares of a CP model's residual on the seen entries.
class CpCost final : FibreModel {
 public:
  CpCost(const Seen& data, Index rank, Budget& job);

  /// Also sets the gradient of half of them. See `ResidualPass` for the noise.
  /// @throws Interruption unless the budget affords a product.
  double evaluate(const Vector& x, Vector& gradient, const RandomColumn* noise = nullptr);
  /// The same beyond the budget, for a report.
  double evaluate_anyway(const Vector& x, Vector& gradient, const RandomColumn* noise = nullptr);

  const Seen& seen;
  const CpLayout layout;
  Budget& budget;

 private:
  void spread(const Fibres& fibres, View<double> Z) override;
  void gather(const Fibres& fibres, MatrixRef<double> by_z) override;

  ResidualPass pass_;
  Shape others_;
  std::vector<Vector> gradients_;  ///< For each part.
  const double* x_ = nullptr;
};

/// Calls visit(Constant), with a count that the compiler knows if it is a usual one.
template <class Visit>
void with_count(Index count, Visit visit) {
  if (count == 2) {
    visit(std::integral_constant<Index, 2>{});
  } else if (count == 3) {
    visit(std::integral_constant<Index, 3>{});
  } else if (count == 4) {
    visit(std::integral_constant<Index, 4>{});
  } else {
    visit(count);
  }
}

/// Calls visit(k, weight times the product of all terms but the k-th).
template <class Count, class Term, class Visit>
void for_cofactors(Count count, double weight, Term term, Visit visit) {
  std::array<double, most_axes> before;  // NOLINT: each is set before it is read.
  for (Index k = 0; k < count; ++k) {
    before[k] = k == 0 ? weight : before[k - 1] * term(k - 1);
  }
  double after = 1;
  for (Index k = count - 1; k >= 0; --k) {
    const double own = term(k);
    visit(k, before[k] * after);
    after *= own;
  }
}

}  // namespace eigenscape::detail
