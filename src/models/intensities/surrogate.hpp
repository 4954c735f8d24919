#pragma once

#include <numeric>

#include "backend/host.hpp"
#include "eigenscape/fit.hpp"
#include "estimate/design.hpp"
#include "estimate/sampled_surrogate.hpp"
#include "operators/affine_map.hpp"
#include "operators/gram_map.hpp"

namespace eigenscape::detail {

/// gain · Σ T(uᵢ)qᵢqᵢᴴ, with T(u) = u or, far better, (u − 1)/(u + 0.1).
template <class T>
class IntensitySurrogate final : public SampledSurrogate<T> {
 public:
  IntensitySurrogate(const Coordinates<T>& coordinates, std::span<const Real<T>> amplitudes,
                     Surrogate kind, double gain)
      : coordinates_(coordinates), gain_(gain), weights_(amplitudes.size()) {
    const auto is_seen = [](Real<T> b) { return !std::isnan(b); };
    const auto seen = static_cast<double>(std::ranges::count_if(amplitudes, is_seen));
    const auto share = static_cast<Real<T>>(seen / static_cast<double>(amplitudes.size()));
    std::ranges::transform(amplitudes, weights_.begin(), [&](Real<T> b) {
      const Real<T> u = share * b * b;
      return !is_seen(b) ? 0 : kind == Surrogate::plain ? b * b : (u - 1) / (u + Real<T>(0.1));
    });
    // With orthonormal columns the mean weight adds a multiple of the identity, and no noise.
    if (coordinates.is_orthonormal) {
      centre_ = std::reduce(weights_.begin(), weights_.end(), 0.0) / seen;
      for (std::size_t i = 0; i < weights_.size(); ++i) {
        weights_[i] = is_seen(amplitudes[i]) ? weights_[i] : static_cast<Real<T>>(centre_);
      }
    }
  }

  [[nodiscard]] MapPointer<T> whole() const override { return weighted(weights_); }

  [[nodiscard]] MapPointer<T> half(const RandomColumns& signs, Index split, double side) override {
    const RandomColumn draws(signs, split);
    half_.resize(weights_.size());
    for_rows(Cpu{}, std::ssize(half_), 4, [&](Range rows) {
      for (Index i = rows.first; i < rows.last; ++i) {
        const double sign = std::copysign(1.0, draws.at<double>(i));
        half_[i] = static_cast<Real<T>>(weights_[i] + side * sign * (weights_[i] - centre_));
      }
    });
    return weighted(half_);
  }

  [[nodiscard]] MapPointer<T> lift() const override {
    return coordinates_.is_orthonormal ? coordinates_.to_signal : nullptr;
  }

 private:
  [[nodiscard]] MapPointer<T> weighted(std::span<const Real<T>> weights) const {
    return affine<T>(gain_, std::make_shared<GramMap<T>>(coordinates_.Q, weights));
  }

  Coordinates<T> coordinates_;
  double gain_;
  std::vector<Real<T>> weights_;
  std::vector<Real<T>> half_;
  double centre_ = 0;
};

}  // namespace eigenscape::detail
