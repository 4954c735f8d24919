// What the pipeline asks of a channel: its surrogate, and its tangent.
#pragma once

#include "estimate/sampled_surrogate.hpp"
#include "models/deconvolution/descent.hpp"
#include "operators/function_map.hpp"

namespace eigenscape::detail {

/// The dilation of the measuring matrices' sum, weighted by the samples.
template <Scalar T>
class ChannelSurrogate final : public SampledSurrogate<T> {
 public:
  ChannelSurrogate(const Channel<T>& channel, const Matrix<T>& y) : channel_(channel), y_(y) {}

  [[nodiscard]] MapPointer<T> whole() const override { return weighted(y_); }

  [[nodiscard]] MapPointer<T> half(const RandomColumns& signs, Index split, double side) override {
    const RandomColumn draws(signs, split);
    Matrix<T> weights = y_;
    for (Index i = 0; i < y_.rows(); ++i) {
      weights(i, 0) *= 1 + (draws.at<double>(i) > 0 ? side : -side);
    }
    return weighted(weights);
  }

  [[nodiscard]] MapPointer<T> lift() const override {
    return on_factors(
        [this](ConstBlock<T> X, Block<T> Y) { copy_rows<T>(Y, channel_.to_user(X)); });
  }

 private:
  [[nodiscard]] MapPointer<T> on_factors(typename FunctionMap<T>::Function apply) const {
    const Index height = channel_.shape.height();
    return function_map<T>(cpu_space<T>(height),
                           {.width = 1, .cost = static_cast<double>(2 * height * y_.rows())},
                           std::move(apply));
  }

  [[nodiscard]] MapPointer<T> weighted(const Matrix<T>& weights) const {
    return on_factors([this, weights](ConstBlock<T> X, Block<T> Y) {
      copy_rows<T>(Y, channel_.pull(weights.data(), X));
    });
  }

  const Channel<T>& channel_;
  const Matrix<T>& y_;
};

template <Scalar T>
class ChannelTangent final : public FactorTangent<T> {
  using Base = FactorTangent<T>;
  using Base::basis_, Base::shape_;

 public:
  ChannelTangent(const Channel<T>& channel, const Matrix<T>& y, const Matrix<T>& X, Budget& budget)
      : Base(X, channel.shape,
             {.weights = y.rows() * reals,
              .numbers = static_cast<double>(y.rows() * reals),
              .cost = 3}),
        channel_(channel),
        budget_(budget),
        residual_(reals_of(y)),
        squares_(matrix_inner(channel.to_user(X), channel.to_user(X), shape_)) {
    update(residual_, -1, measured(X));
  }

  [[nodiscard]] Vector forth(const Vector& step) const override {
    return measured(change_of(step));
  }
  [[nodiscard]] Vector residual() const override { return residual_; }

  [[nodiscard]] Product dual(Vector weights) const override {
    return {[this, w = std::move(weights)](const Vector& x, Vector& y) {
      budget_.count_pass(1);
      y = reals_of(
          channel_.pull(reinterpret_cast<const T*>(w.data()), columns_in<T>(x, basis_.rows())));
    }};
  }

  /// The residual softens the fit, which turns towards the noise.
  void curvature(const Vector& step, Vector& result) const override {
    this->normal(step, result);
    const Matrix<T> bent = channel_.pull(reinterpret_cast<const T*>(residual_.data()),
                                         columns_in<T>(step, basis_.rows()));
    update(result, -1 / this->values_[0], reals_of(bent));
  }

  /// The user's code says which errors of the message are large.
  [[nodiscard]] double inner(const Vector& a, const Vector& b) const override {
    return matrix_inner(channel_.to_user(change_of(a)), channel_.to_user(change_of(b)), shape_) /
           squares_;
  }

 private:
  static constexpr Index reals = is_complex<T> ? 2 : 1;

  [[nodiscard]] Matrix<T> change_of(const Vector& step) const {
    return this->change(Base::as_block(step, basis_.rows()), basis_);
  }

  [[nodiscard]] Vector measured(const Matrix<T>& X) const {
    budget_.count_pass(1);
    Matrix<T> y(channel_.samples(), 1);
    channel_.add_convolutions(y.data(), X, channel_.signals(X));
    return reals_of(y);
  }

  const Channel<T>& channel_;
  Budget& budget_;
  Vector residual_;
  double squares_;
};

}  // namespace eigenscape::detail
