#pragma once

#include "operators/linear_map.hpp"

namespace eigenscape::detail {

/// gain · A + offset · I. The offset must be zero unless A is square.
template <Scalar T>
class AffineMap final : public LinearMap<T> {
 public:
  AffineMap(double gain, MapPointer<T> A, double offset = 0)
      : LinearMap<T>(A->domain(), A->range()), A_(std::move(A)), gain_(gain), offset_(offset) {}

  void apply(ConstBlock<T> X, Block<T> Y) const override { apply_fused(X, Y, {}); }

  void apply_fused(ConstBlock<T> X, Block<T> Y, Fusion fusion) const override {
    A_->apply_fused(X, Y,
                    {gain_ * fusion.alpha, offset_ * fusion.alpha + fusion.beta, fusion.gamma});
  }

  void apply_adjoint(ConstBlock<T> X, Block<T> Y) const override {
    A_->apply_adjoint(X, Y);
    scale(Y);
  }

  /// Half the gain is applied first, so that the square of a huge or tiny A stays in range.
  void apply_gram(ConstBlock<T> X, Block<T> Y, std::span<const Real<T>> weights) const override {
    const Tall<T> scaled = this->domain().copy_of(X);
    scale(scaled);
    A_->apply_gram(scaled, Y, weights);
    scale(Y);
  }

  [[nodiscard]] Hints hints() const override {
    Hints same = A_->hints();
    same.is_accurate = same.is_accurate && offset_ == 0;
    return same;
  }

  [[nodiscard]] OctetsPointer octets(double factor, ConstBlock<T> vectors) const override {
    return offset_ == 0 ? A_->octets(factor * gain_, vectors) : nullptr;
  }

  [[nodiscard]] Rounded<MapPointer<T>> rounded(CopyRequest request) const override {
    // A coarse copy has too few digits for the small end, which a negative gain puts on top.
    if (offset_ != 0 || (request.is_coarse && gain_ < 0)) {
      return {};
    }
    return A_->rounded(request).wrapped(
        request.purpose == Purpose::hermitian ? std::abs(gain_) : gain_ * gain_,
        [&](const auto& copy) -> MapPointer<T> {
          return std::make_shared<AffineMap>(gain_, copy);
        });
  }

  [[nodiscard]] bool may_repeat_values() const override { return A_->may_repeat_values(); }

  [[nodiscard]] MapPointer<T> precise() const override {
    const MapPointer<T> inner = A_->precise();
    return inner ? std::make_shared<AffineMap>(gain_, inner, offset_) : nullptr;
  }

 private:
  void scale(Block<T> X) const {
    this->backend().scale_columns(X, std::vector<Wide<T>>(X.cols, gain_));
  }

  MapPointer<T> A_;
  double gain_;
  double offset_;
};

template <Scalar T>
MapPointer<T> affine(double gain, const MapPointer<T>& A, double offset = 0) {
  return gain == 1 && offset == 0 ? A : std::make_shared<AffineMap<T>>(gain, A, offset);
}

}  // namespace eigenscape::detail
