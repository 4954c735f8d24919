// A polynomial that is large on a band and small on the rest of [−1, 1].
#pragma once

#include <numbers>

#include "eigenscape/band.hpp"
#include "operators/function_map.hpp"

namespace eigenscape::detail {

/// The Chebyshev series of the band's indicator function, damped by Lanczos's σ factors and scaled
/// to a peak of about one.
class Window {
 public:
  /// The band lies within [−1, 1].
  explicit Window(Band band) : first_(std::acos(band.high)), last_(std::acos(band.low)) {
    // The damping spreads a point over this many lengths of the band, at its foot.
    constexpr double blur = 3;
    constexpr double least_degree = 12;
    const double middle = (first_ + last_) / 2;
    const double half = (last_ - first_) / 2;
    const double degree =
        std::ceil(std::clamp(std::numbers::pi / (blur * half), least_degree, greatest_degree));
    for (Index j = 0; j <= static_cast<Index>(degree); ++j) {
      const auto order = static_cast<double>(j);
      coefficients_.push_back((j == 0 ? 1 : 2) * std::cos(order * middle) * sinc(order * half) *
                              sinc(order * std::numbers::pi / (degree + 1)));
    }
    double peak = 0;
    for_each_sample([&](double value) {
      peak = std::max(peak, value);
      least_ = std::min(least_, value);
    });
    std::ranges::for_each(coefficients_, [&](double& c) { c /= peak; });
    // By Bernstein's inequality it falls no further between samples, as it stays below `ceiling`.
    least_ = least_ / peak - ceiling * std::pow(sample_phase, 2) / 8;
  }

  /// A narrower band gets a window that is wider than itself.
  static constexpr double greatest_degree = 4000;
  /// Of its size on [−1, 1]. It passes one only beside a band that is near an end.
  static constexpr double ceiling = 3;

  [[nodiscard]] Index degree() const { return std::ssize(coefficients_) - 1; }
  /// It is at least this on the whole band.
  [[nodiscard]] double least() const { return least_; }

  /// Of (A − centre) / radius. It must not outlive A or this.
  template <Scalar T>
  [[nodiscard]] MapPointer<T> of(const LinearMap<T>& A, double centre, double radius) const {
    const Hints hints = A.hints().wrapped(static_cast<double>(degree()) * A.hints().cost);
    return function_map<T>(A.domain(), hints, [=, this, &A](ConstBlock<T> X, Block<T> Y) {
      const Backend<T>& backend = A.backend();
      Tall<T> older = A.allocate_as_hinted(X.cols);
      Tall<T> newer = A.allocate_as_hinted(X.cols);
      const Tall<T> sum = A.allocate_as_hinted(X.cols);
      backend.copy(newer, X);
      for (Index j = 0; j <= degree(); ++j) {
        if (const double twice = j > 1 ? 2 : 1; j > 0) {
          A.apply_fused(newer, older, {twice / radius, -twice * centre / radius, 1 - twice});
          std::swap(older, newer);
        }
        backend.add_scaled(sum, newer, std::vector<double>(X.cols, coefficients_[j]),
                           std::vector<double>(X.cols, j > 0 ? 1 : 0));
      }
      backend.copy(Y, sum);
    });
  }

 private:
  /// The degree times the angle between samples.
  static constexpr double sample_phase = 0.1;

  static double sinc(double x) { return x == 0 ? 1 : std::sin(x) / x; }

  template <class Visit>
  void for_each_sample(Visit visit) const {
    const double count =
        std::ceil((last_ - first_) * static_cast<double>(degree()) / sample_phase) + 1;
    for (Index s = 0; s <= static_cast<Index>(count); ++s) {
      const double angle = first_ + (last_ - first_) * static_cast<double>(s) / count;
      double sum = 0;
      for (Index j = 0; j <= degree(); ++j) {
        sum += coefficients_[j] * std::cos(static_cast<double>(j) * angle);
      }
      visit(sum);
    }
  }

  double first_;  ///< The band's ends, as angles.
  double last_;
  std::vector<double> coefficients_;
  double least_ = infinity;
};

}  // namespace eigenscape::detail
