#pragma once

#include "factor/ldl.hpp"
#include "operators/function_map.hpp"
#include "transforms/inverter.hpp"

namespace eigenscape::detail {

/// Solves with AᴴA + δ²I through the factors of [αI A; Aᴴ −βI], where αβ = δ². Unlike factors of
/// AᴴA itself, these keep the digits of small singular values.
template <Scalar T>
class AugmentedSystem {
 public:
  /// The tall matrix is `scale` times the stored one, or times its adjoint if that is wide.
  AugmentedSystem(const LinearMap<T>& stored, double scale, const LinearMap<T>& tall, Poll poll)
      : tall_(tall), rows_(tall.range().size), poll_(std::move(poll)) {
    const bool is_wide = stored.range().size < stored.domain().size;
    const Index size = rows_ + tall.domain().size;
    const auto visit = [=, this, &stored](const EntryVisitor<Wide<T>>& visitor) {
      stored.entries()->visit([&](Index i, Index j, Wide<T> value) {
        const Index row = is_wide ? rows_ + i : i;
        const Index col = is_wide ? j : rows_ + j;
        visitor(row, col, scale * value);
        visitor(col, row, scale * conjugate(value));
      });
      for (Index i = 0; i < size; ++i) {
        visitor(i, i, i < rows_ ? alpha_ : -beta);
      }
    };
    if (stored.entries() != nullptr && !stored.hints().is_streamed) {
      entries_ = {size, stored.entries()->is_dense(), visit};
    }
  }

  AugmentedSystem(const AugmentedSystem&) = delete;
  AugmentedSystem& operator=(const AugmentedSystem&) = delete;
  ~AugmentedSystem() = default;

  /// Of the factors and a few pairs. Infinite for an operator, or if they would not fit.
  double cost() {
    // Its pivots wait for their partners, which fills in far more than the plan foresees.
    constexpr double delay_penalty = 3;
    if (!entries_.visit || !factors_fit(delay_penalty * bytes_to_factorise<Wide<T>>(plan()))) {
      return infinity;
    }
    Fill fill = plan().fill();
    fill.entries *= delay_penalty;
    fill.multiplications *= delay_penalty * delay_penalty;
    return fill.cost() + cost_of_pairs(fill, 1);
  }

  /// Returns whether that worked. The system is best conditioned when α is near the small singular
  /// values (Björck 1967).
  bool factorise(double alpha) {
    alpha_ = alpha;
    factors_ = nullptr;
    factors_ = pivoted_ldl(entries_, plan(), poll_);
    return factors_ != nullptr;
  }

  /// δ².
  [[nodiscard]] double shift() const { return alpha_ * beta; }

  /// (AᴴA + δ²I)⁻¹.
  [[nodiscard]] MapPointer<T> inverse() const {
    const auto solve = [this](ConstBlock<T> X, Block<T> Y) {
      factors_->template apply<T>(tall_.domain(), Action::solve, X, Y, rows_, rows_);
      tall_.backend().scale_columns(Y, std::vector<Wide<T>>(Y.cols, -1 / alpha_));
    };
    const double cost = factors_->cost() * tall_.backend().cost_model().over_host;
    return function_map<T>(tall_.domain(), {.cost = cost}, solve);
  }

  /// A (AᴴA + δ²I)⁻¹ X.
  [[nodiscard]] Tall<T> least_squares(ConstBlock<T> X) const {
    Tall<T> Y = tall_.range().allocate(X.cols);
    factors_->template apply<T>(tall_.domain(), Action::solve, X, Y, rows_, 0);
    return Y;
  }

 private:
  /// Enough to survive the rounding of its own row, and far below any value with a digit.
  static constexpr double beta = 8 * epsilon<T>;

  const Elimination& plan() {
    return plan_ ? *plan_ : plan_.emplace(entries_, poll_).improve(poll_);
  }

  const LinearMap<T>& tall_;
  Index rows_;
  Poll poll_;
  std::optional<Elimination> plan_;
  Entries<Wide<T>> entries_;
  double alpha_ = 1;
  std::shared_ptr<const Factors<Wide<T>>> factors_;
};

}  // namespace eigenscape::detail
