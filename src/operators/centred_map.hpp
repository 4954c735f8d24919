#pragma once

#include "operators/linear_map.hpp"

namespace eigenscape::detail {

/// (X − the means of its columns) diag(factors), never formed. Centring is a projection of the
/// samples, so it needs no exact means.
template <std::floating_point T>
class CentredMap final : public LinearMap<T> {
 public:
  CentredMap(MapPointer<T> X, const std::vector<double>& factors)
      : LinearMap<T>(X->domain(), X->range()),
        X_(std::move(X)),
        host_factors_(factors.begin(), factors.end()),
        factors_(this->backend().resident(this->domain().own_rows(as_column<T>(host_factors_)))),
        ones_(this->range().upload(as_column<T>(std::vector<T>(this->range().local_rows, 1)))) {}

  void apply(ConstBlock<T> V, Block<T> U) const override {
    const Tall<T> scaled = this->domain().copy_of(V);
    this->backend().scale_rows(scaled, as_span<T>(factors_));
    X_->apply(scaled, U);
    centre(U);
  }

  void apply_adjoint(ConstBlock<T> U, Block<T> V) const override {
    const Tall<T> centred = this->range().copy_of(U);
    centre(centred);
    back(centred, V);
  }

  void apply_gram(ConstBlock<T> V, Block<T> Y, std::span<const T> weights) const override {
    const Tall<T> U = this->apply_to(V);
    if (!weights.empty()) {
      this->backend().scale_rows(U, weights);
    }
    centre(U);  // Also without weights: the first left the rounding of the means behind.
    back(U, Y);
  }

  [[nodiscard]] Hints hints() const override { return X_->hints().wrapped(X_->hints().cost); }

  [[nodiscard]] MapPointer<T> precise() const override {
    const MapPointer<T> inner = X_->precise();
    const std::vector<double> factors(host_factors_.begin(), host_factors_.end());
    return inner ? std::make_shared<CentredMap>(inner, factors) : nullptr;
  }

 private:
  void centre(Block<T> U) const {
    const auto samples = static_cast<double>(this->range().size);
    this->backend().subtract_product(U, ones_, scaled(1 / samples, this->range().inner(ones_, U)));
  }

  void back(ConstBlock<T> U, Block<T> V) const {
    X_->apply_adjoint(U, V);
    this->backend().scale_rows(V, as_span<T>(factors_));
  }

  MapPointer<T> X_;
  std::vector<T> host_factors_;
  Tall<const T> factors_;
  Tall<T> ones_;
};

}  // namespace eigenscape::detail
