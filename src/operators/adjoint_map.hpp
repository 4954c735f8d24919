#pragma once

#include "operators/linear_map.hpp"

namespace eigenscape::detail {

/// Aᴴ.
template <Scalar T>
class AdjointMap final : public LinearMap<T> {
 public:
  explicit AdjointMap(MapPointer<T> A) : LinearMap<T>(A->range(), A->domain()), A_(std::move(A)) {}

  void apply(ConstBlock<T> X, Block<T> Y) const override { A_->apply_adjoint(X, Y); }
  void apply_adjoint(ConstBlock<T> X, Block<T> Y) const override { A_->apply(X, Y); }

  void apply_gram(ConstBlock<T> X, Block<T> Y, std::span<const Real<T>> weights) const override {
    if (A_->entries() == nullptr || !A_->entries()->multiply_gram(X, Y, weights, true)) {
      LinearMap<T>::apply_gram(X, Y, weights);
    }
  }

  [[nodiscard]] std::string locate_non_finite() const override { return A_->locate_non_finite(); }

  [[nodiscard]] Hints hints() const override { return A_->hints().wrapped(A_->hints().cost, true); }

  [[nodiscard]] Rounded<MapPointer<T>> rounded(CopyRequest request) const override {
    if (request.purpose != Purpose::gram) {
      return {};
    }
    request.purpose = Purpose::gram_of_adjoint;
    return A_->rounded(request).wrapped(
        1, [](const auto& copy) -> MapPointer<T> { return std::make_shared<AdjointMap>(copy); });
  }

  [[nodiscard]] MapPointer<T> precise() const override {
    const MapPointer<T> inner = A_->precise();
    return inner ? std::make_shared<AdjointMap>(inner) : nullptr;
  }

 private:
  MapPointer<T> A_;
};

}  // namespace eigenscape::detail
