// Solves with a `LinkMatrix`. Conjugate gradients suit a well-knit graph, whose factors would be
// full, and factors suit a long and thin one.
#pragma once

#include "estimate/krylov.hpp"
#include "estimate/link_matrix.hpp"
#include "factor/ldl.hpp"

namespace eigenscape::detail {

/// What the systems on one graph learn from each other.
class SystemPlan {
 public:
  /// `depth` is that of the graph's forest.
  SystemPlan(const LinkGraph& graph, Index depth, Index border = 0);

  /// For blocks of one row. It is found at the first call.
  const Elimination& order(Budget& budget);
  [[nodiscard]] bool has_order() const { return order_.has_value(); }

  const Index expected_steps;  ///< Of conjugate gradients.
  bool has_chosen_factors = false;

 private:
  const LinkGraph& graph_;
  Index border_;
  std::optional<Elimination> order_;
};

class LinearSystem {
 public:
  LinearSystem(const LinkMatrix& A, SystemPlan& plan, Budget& budget)
      : A_(A), plan_(plan), budget_(budget) {}

  /// Call it when the matrix's values have changed.
  void forget();

  /// A⁻¹b, to this relative residual. Nothing if A proves not to be positive definite.
  /// @throws Interruption if the budget ends, as all of these do.
  std::optional<Vector> solve(Vector b, double residual);

  /// Null unless A is positive definite. @throws InvalidArgument if they do not fit the memory.
  const std::shared_ptr<const Factors<double>>& factors();
  [[nodiscard]] bool has_factors() const { return factors_ && *factors_; }
  /// How many steps of an iteration cost as much as the factors. Infinite if those do not fit.
  double steps_worth_factors();
  bool prefers_factors();

 private:
  CgResult iterate(const Vector& b, CgLimits limits);
  Elimination& order();

  const LinkMatrix& A_;
  SystemPlan& plan_;
  Budget& budget_;
  std::optional<Elimination> order_;
  std::optional<std::shared_ptr<const Factors<double>>> factors_;
  StoredPointer<double> stored_;
  Index steps_ = 0;  ///< With the present values.
};

}  // namespace eigenscape::detail
