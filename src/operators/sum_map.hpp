#pragma once

#include "operators/linear_map.hpp"

namespace eigenscape::detail {

/// aA + bB, for a square sum that is Hermitian.
template <Scalar T>
class SumMap final : public LinearMap<T> {
 public:
  SumMap(double a, MapPointer<T> A, double b, MapPointer<T> B)
      : LinearMap<T>(A->domain(), A->range()), a_(a), b_(b), A_(std::move(A)), B_(std::move(B)) {}

  void apply(ConstBlock<T> X, Block<T> Y) const override { apply_fused(X, Y, {}); }

  void apply_fused(ConstBlock<T> X, Block<T> Y, Fusion fusion) const override {
    A_->apply_fused(X, Y, {a_ * fusion.alpha, fusion.beta, fusion.gamma});
    B_->apply_fused(X, Y, {b_ * fusion.alpha, 0, 1});
  }

  [[nodiscard]] Hints hints() const override {
    return {.width = std::min(A_->hints().width, B_->hints().width),
            .cost = A_->hints().cost + B_->hints().cost};
  }

 private:
  double a_;
  double b_;
  MapPointer<T> A_;
  MapPointer<T> B_;
};

}  // namespace eigenscape::detail
