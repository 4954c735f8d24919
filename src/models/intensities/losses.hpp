// Losses of a model's intensity s = |Ax|² against the measured one, in units where those average
// one. Each gives its value, and the factor that turns Ax into half its gradient.
#pragma once

#include <cmath>
#include <numbers>
#include <numeric>

#include "backend/stored_matrix.hpp"

namespace eigenscape::detail {

template <class R>
struct LossTerm {
  R value;
  R factor;
};

/// (|Ax| − b)², for an amplitude b.
struct AmplitudeLoss {
  template <class R>
  LossTerm<R> operator()(R s, R b) const {
    const R size = std::sqrt(s + R(1e-30));
    return {(size - b) * (size - b), (size - b) / size};
  }
};

/// The same near a fit, but without the kink at zero that traps a descent.
struct SmoothedLoss {
  template <class R>
  LossTerm<R> operator()(R s, R b) const {
    const R size = std::sqrt(s + b * b + R(1e-30));
    const R gap = size - std::numbers::sqrt2_v<R> * b;
    return {2 * gap * gap, 2 * gap / size};
  }
};

/// Least squares on an intensity y.
struct GaussianLoss {
  template <class R>
  LossTerm<R> operator()(R s, R y) const {
    return {(s - y) * (s - y) / 4, (s - y) / 2};
  }
};

/// Poisson's deviance for an intensity y. A small background on both sides keeps it finite.
struct PoissonLoss {
  template <class R>
  LossTerm<R> operator()(R s, R y) const {
    const double count = std::max<double>(y, 0) + 1e-3;
    const double excess = (s + 1e-3) / count - 1;
    return {R(count * (excess - std::log1p(excess)) / 2), R(excess / (1 + excess) / 2)};
  }
};

/// The factor of measurement i at the intensity s.
using LossFactor = std::function<double(Index i, double s)>;

template <class Term, class R>
LossFactor loss_factor(Term term, std::span<const R> data) {
  return [term, data](Index i, double s) { return term(s, double{data[i]}).factor; };
}

/// The filter of the loss's mean over rows, whose intensities are their squared norms. A missing
/// measurement, which is NaN, adds nothing.
template <Scalar T, class Term>
RowFilter<T> intensity_filter(Term term, std::span<const Real<T>> data) {
  return [term, data](Index first, View<T> image) {
    using R = Real<T>;
    constexpr Index chunk = 256;
    const auto weight = static_cast<R>(2 / static_cast<double>(data.size()));
    double sum = 0;
    // Separate loops over a few rows, so that the compiler vectorises each.
    for (Index row = 0; row < image.rows; row += chunk) {
      const Index count = std::min(chunk, image.rows - row);
      const R* measured = data.data() + first + row;
      R values[chunk]{};
      R factors[chunk];
      for (Index j = 0; j < image.cols; ++j) {
        const T* z = &image(row, j);
        for (Index i = 0; i < count; ++i) {
          values[i] += std::real(z[i]) * std::real(z[i]) + std::imag(z[i]) * std::imag(z[i]);
        }
      }
      for (Index i = 0; i < count; ++i) {
        const LossTerm<R> found = term(values[i], measured[i]);
        const R factor = weight * found.factor;
        values[i] = std::isnan(measured[i]) ? 0 : found.value;
        factors[i] = std::isnan(measured[i]) ? 0 : factor;
      }
      for (Index j = 0; j < image.cols; ++j) {
        T* z = &image(row, j);
        for (Index i = 0; i < count; ++i) {
          z[i] *= factors[i];
        }
      }
      sum += std::reduce(values, values + count, 0.0);
    }
    return sum / static_cast<double>(data.size());
  };
}

}  // namespace eigenscape::detail
