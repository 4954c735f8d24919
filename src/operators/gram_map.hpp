#pragma once

#include "operators/linear_map.hpp"

namespace eigenscape::detail {

/// Aᴴ diag(weights) A.
template <Scalar T>
class GramMap final : public LinearMap<T> {
 public:
  GramMap(MapPointer<T> A, std::span<const Real<T>> weights, std::optional<bool> may_cancel = {})
      : LinearMap<T>(A->domain().whole(), A->domain().whole()),
        A_(std::move(A)),
        weights_(A_->backend().for_reals()->resident(as_column(weights))),
        may_cancel_(may_cancel.value_or(!weights.empty())) {}

  void apply(ConstBlock<T> X, Block<T> Y) const override {
    A_->apply_gram(X, Y, as_span<Real<T>>(weights_));
  }

  [[nodiscard]] Hints hints() const override {
    return A_->hints().wrapped(2 * A_->hints().cost, !may_cancel_);
  }

  [[nodiscard]] std::string locate_non_finite() const override { return A_->locate_non_finite(); }

  [[nodiscard]] Rounded<MapPointer<T>> rounded(CopyRequest request) const override {
    if (request.purpose != Purpose::hermitian) {
      return {};
    }
    const std::span<const Real<T>> weights = as_span<Real<T>>(weights_);
    request.purpose = Purpose::gram;
    if constexpr (std::same_as<Real<T>, double>) {  // Only that precision has copies.
      request.weights = weights;
    }
    return A_->rounded(request).wrapped(1, [&](const auto& copy) -> MapPointer<T> {
      return std::make_shared<GramMap>(copy, weights, may_cancel_);
    });
  }

 private:
  MapPointer<T> A_;
  Tall<const Real<T>> weights_;
  bool may_cancel_;
};

}  // namespace eigenscape::detail
