// Changes of the unknowns.
#pragma once

#include "operators/linear_map.hpp"

namespace eigenscape::detail {

template <Scalar T>
class DiagonalMap final : public LinearMap<T> {
 public:
  DiagonalMap(const Space<T>& space, std::vector<Real<T>> diagonal)
      : LinearMap<T>(space, space),
        diagonal_(std::move(diagonal)),
        resident_(space.backend->for_reals()->resident(as_column<Real<T>>(diagonal_))) {}

  void apply(ConstBlock<T> X, Block<T> Y) const override {
    this->backend().copy(Y, X);
    this->backend().scale_rows(Y, as_span<Real<T>>(resident_));
  }

  [[nodiscard]] Hints hints() const override {
    return {.cost = 4 * static_cast<double>(diagonal_.size())};
  }

 private:
  std::vector<Real<T>> diagonal_;
  Tall<const Real<T>> resident_;
};

/// AW, with the one-pass products of A.
template <Scalar T>
class ComposedMap final : public LinearMap<T> {
 public:
  ComposedMap(MapPointer<T> A, MapPointer<T> W)
      : LinearMap<T>(W->domain(), A->range()), A_(std::move(A)), W_(std::move(W)) {}

  void apply(ConstBlock<T> X, Block<T> Y) const override { A_->apply(W_->apply_to(X), Y); }

  void apply_adjoint(ConstBlock<T> X, Block<T> Y) const override {
    const Tall<T> back = A_->domain().allocate(X.cols);
    A_->apply_adjoint(X, back);
    W_->apply_adjoint(back, Y);
  }

  void apply_gram(ConstBlock<T> X, Block<T> Y, std::span<const Real<T>> weights) const override {
    const Tall<T> back = A_->domain().allocate(X.cols);
    A_->apply_gram(W_->apply_to(X), back, weights);
    W_->apply_adjoint(back, Y);
  }

  double apply_through(ConstBlock<T> X, Block<T> Y, const RowFilter<T>& filter) const override {
    const Tall<T> back = A_->domain().allocate(X.cols);
    const double sum = A_->apply_through(W_->apply_to(X), back, filter);
    W_->apply_adjoint(back, Y);
    return sum;
  }

  [[nodiscard]] Hints hints() const override {
    return {.width = A_->hints().width, .cost = A_->hints().cost + W_->hints().cost};
  }

 private:
  MapPointer<T> A_;
  MapPointer<T> W_;
};

}  // namespace eigenscape::detail
