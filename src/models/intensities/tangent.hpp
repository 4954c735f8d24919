#pragma once

#include "backend/host.hpp"
#include "estimate/design.hpp"
#include "estimate/factor_tangent.hpp"
#include "models/intensities/losses.hpp"

namespace eigenscape::detail {

/// J takes a step to half the change in each intensity s, over √(s + softening). That is nearly the
/// change in the amplitude, but no weight grows without bound where an amplitude vanishes.
template <class T>
class IntensityTangent final : public FactorTangent<T> {
  using R = Real<T>;
  using Base = FactorTangent<T>;
  using Base::as_block, Base::as_reals, Base::basis_, Base::values_;
  static constexpr double softening = 0.1;
  static constexpr double faintest = 1e-20;  ///< Keeps a zero out of the divisions.

 public:
  /// `amplitudes` are the data, and `factor` is that of the loss which Z minimises.
  IntensityTangent(const Coordinates<T>& coordinates, const Matrix<T>& Z,
                   std::span<const R> amplitudes, double numbers, LossFactor factor, Budget& budget)
      : Base(Z, {Z.rows()},
             {.weights = std::ssize(amplitudes), .numbers = numbers, .cost = Z.cols()}),
        coordinates_(coordinates),
        Q_(*coordinates.Q),
        amplitudes_(amplitudes),
        factor_(std::move(factor)),
        budget_(budget),
        fields_(Q_.apply_to(basis_)),
        intensities_(amplitudes.size()),
        gains_(amplitudes.size()) {
    budget.count_pass(Z.cols());
    for_each_row([&](Index i) {
      for (Index j = 0; j < fields_.cols; ++j) {
        intensities_[i] += values_[j] * real_inner(fields_(i, j), fields_(i, j));
      }
      gains_[i] = std::isnan(amplitudes[i]) ? 0 : R(1 / std::sqrt(intensities_[i] + softening));
    });
  }

  [[nodiscard]] Vector forth(const Vector& step) const override {
    budget_.count_pass(basis_.cols());
    const Tall<T> image = Q_.apply_to(as_block(step, basis_.rows()));
    return tabulated([&](Index i) { return gains_[i] * along(image, i, i); });
  }

  void normal(const Vector& step, Vector& result) const override {
    through(step, result, [&](View<T> image, Index row, Index i) {
      const R weight = gains_[i] * gains_[i] * along(image, row, i);
      for (Index j = 0; j < image.cols; ++j) {
        image(row, j) = weight * fields_(i, j);
      }
    });
  }

  void remove_gauge(Vector& step) const override {
    Base::remove_gauge(step);
    remove_unmeasured(step);
  }

  void remove_factors(Vector& v) const override {
    Base::remove_factors(v);
    remove_unmeasured(v);
  }

  [[nodiscard]] Vector residual() const override {
    Vector r = tabulated(
        [&](Index i) { return gains_[i] * (std::pow(amplitudes_[i], 2) - intensities_[i]) / 2; });
    // Noise raises all intensities a little, which would pass for a matrix of full rank.
    const Vector gains(gains_.begin(), gains_.end());
    update(r, -dot(r, gains) / dot(gains, gains), gains);
    return r;
  }

  [[nodiscard]] Product dual(Vector weights) const override {
    std::vector<R> scaled(weights.size());
    for_each_row([&](Index i) { scaled[i] = static_cast<R>(gains_[i] * weights[i]); });
    return {[this, scaled = std::move(scaled)](const Vector& x, Vector& y) {
      budget_.count_pass(1);
      const Tall<T> image = Q_.domain().allocate(1);
      Q_.apply_gram(as_block(x, image.rows), image, scaled);
      as_reals(image, y);
    }};
  }

  /// Faint intensities weigh against every signal but the fit (Candès and Li 2014).
  [[nodiscard]] Vector definite_weights() const override {
    const Vector faintness =
        tabulated([&](Index i) { return 1 / (intensities_[i] + 3 * softening); });
    const Vector seen = tabulated([&](Index i) { return intensities_[i]; });
    const double level = dot(faintness, seen) / std::reduce(seen.begin(), seen.end());
    return tabulated([&](Index i) { return (faintness[i] - level) / gains_[i]; });
  }

  [[nodiscard]] Vector scores() const override {
    return tabulated([&](Index i) { return -factor_(i, intensities_[i]) / gains_[i]; });
  }

  [[nodiscard]] Vector even_scores() const override {
    differentiate_loss();
    const Vector pulls = tabulated([&](Index i) { return std::pow(factors_[i], 2); });
    const double share_left = 1 - this->sizes.unknowns / this->sizes.numbers;
    const Vector radials = tabulated([&](Index i) { return radial(i); });
    const double variance =
        dot(pulls, intensities_) / std::reduce(radials.begin(), radials.end()) / share_left;
    return tabulated([&](Index i) {
      return std::sqrt(std::abs(variance * radials[i]) / (intensities_[i] + faintest)) / gains_[i];
    });
  }

  [[nodiscard]] Vector absorbed(const Vector& step) const override {
    differentiate_loss();
    const Vector image = forth(step);
    return tabulated([&](Index i) {
      return radial(i) / (intensities_[i] + faintest) * image[i] / gains_[i] / gains_[i];
    });
  }

  void curvature(const Vector& step, Vector& result) const override {
    differentiate_loss();
    through(step, result, [&](View<T> image, Index row, Index i) {
      const auto pull = static_cast<R>(2 * slopes_[i] * along(image, row, i));
      for (Index j = 0; j < image.cols; ++j) {
        image(row, j) = pull * fields_(i, j) + R(factors_[i] / values_[j]) * image(row, j);
      }
    });
  }

  /// Of the signals behind two steps, or of their matrices.
  [[nodiscard]] double inner(const Vector& a, const Vector& b) const override {
    const auto signal = [&](MatrixRef<T> X) {
      return Q_.domain().download(coordinates_.to_signal->apply_to(X));
    };
    const Index n = basis_.rows();
    Matrix<T> F = signal(basis_);
    Matrix<T> x = signal(as_block(a, n));
    Matrix<T> y = signal(as_block(b, n));
    const Backend<T>& backend = Q_.backend();
    const std::vector<Wide<T>> unit(F.cols(), 1 / std::abs(backend.largest_entries(F, 0)[0].value));
    for (Matrix<T>* X : {&F, &x, &y}) {
      backend.scale_columns(X->view(), unit);
    }
    if (is_of_signal) {
      // The overall phase is no error.
      const double squares = backend.column_inner(F, F)[0];
      const double turns =
          std::imag(backend.inner(F, x)(0, 0)) * std::imag(backend.inner(F, y)(0, 0));
      return (backend.column_inner(x, y)[0] - turns / squares) / squares / std::pow(values_[0], 2);
    }
    const double both = matrix_inner(this->change(x, F), this->change(y, F), {n, n, false});
    for (Index j = 0; j < F.cols(); ++j) {
      backend.scale_columns(F.view().columns(j, 1), std::vector<Wide<T>>{std::sqrt(values_[j])});
    }
    return both / matrix_inner(F, F, {n});
  }

  bool is_of_signal = false;  ///< The answer is the one column, and not its square.

 private:
  static R real_inner(T a, T b) {
    return std::real(a) * std::real(b) + std::imag(a) * std::imag(b);
  }

  /// A notice names these entries, so the tests are of the others.
  void remove_unmeasured(Vector& columns) const {
    constexpr Index parts = is_complex<T> ? 2 : 1;
    for (Index first = 0; first < std::ssize(columns); first += this->sizes.dual) {
      for (const Index i : coordinates_.unmeasured) {
        std::fill_n(&columns[first + parts * i], parts, 0.0);
      }
    }
  }

  void differentiate_loss() const {
    constexpr double nudge = 1e-5;
    if (factors_.empty()) {
      factors_ = tabulated([&](Index i) { return factor_(i, intensities_[i]); });
      slopes_ = tabulated([&](Index i) {
        const double s = intensities_[i] + faintest;
        return (factor_(i, s * (1 + nudge)) - factor_(i, s * (1 - nudge))) / (2 * nudge * s);
      });
    }
  }

  /// The loss's curvature along an amplitude.
  [[nodiscard]] double radial(Index i) const {
    return factors_[i] + 2 * slopes_[i] * intensities_[i];
  }

  /// Half the change in intensity i, which is in this row of a step's image.
  [[nodiscard]] R along(View<T> image, Index row, Index i) const {
    R sum = 0;
    for (Index j = 0; j < image.cols; ++j) {
      sum += real_inner(image(row, j), fields_(i, j));
    }
    return sum;
  }

  template <class Visit>
  void for_each_row(Visit visit) const {
    for_rows(Cpu{}, fields_.rows, 4 * fields_.cols, [&](Range rows) {
      for (Index i = rows.first; i < rows.last; ++i) {
        visit(i);
      }
    });
  }

  /// Zero for a missing measurement.
  template <class Value>
  [[nodiscard]] Vector tabulated(Value value) const {
    Vector values(gains_.size());
    for_each_row([&](Index i) { values[i] = gains_[i] > 0 ? value(i) : 0; });
    return values;
  }

  template <class Change>
  void through(const Vector& step, Vector& result, Change change) const {
    budget_.count_pass(basis_.cols());
    const Tall<T> back = Q_.domain().allocate(basis_.cols());
    Q_.apply_through(as_block(step, back.rows), back, [&](Index first, View<T> image) {
      for (Index row = 0; row < image.rows; ++row) {
        change(image, row, first + row);
      }
      return 0.0;
    });
    as_reals(back, result);
  }

  const Coordinates<T>& coordinates_;
  const LinearMap<T>& Q_;
  std::span<const R> amplitudes_;
  LossFactor factor_;
  Budget& budget_;
  Tall<T> fields_;  ///< Of the basis.
  Vector intensities_;
  std::vector<R> gains_;
  mutable Vector factors_;  ///< With their slopes, once the curvature is needed.
  mutable Vector slopes_;
};

}  // namespace eigenscape::detail
