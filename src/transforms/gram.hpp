// Singular values from the eigenvalues of AᴴA.
#pragma once

#include "transforms/singular.hpp"

namespace eigenscape::detail {

/// Finds the largest squares, in stages that each span so small a range that squaring costs no
/// digit.
template <Scalar T>
Target<T> staged_squares(const TallForm<T>& tall, const MapPointer<T>& gram, Index k) {
  Target<T> target{.A = measure(gram, tall.seed, tall.budget),
                   .k = k,
                   .tolerance = forgiving<T>(tall.demand),
                   .is_positive = true,
                   .root = tall.A};
  target.tolerance.is_squared = true;
  target.tolerance.range = Accuracy::square_range;
  return target;
}

/// The largest values of AᴴA, whose roots are the largest singular values.
template <Scalar T>
class LargestOfGram final : public SingularTransform<T> {
 public:
  /// If the last value has no digits at all in the squares, bidiagonalisation finds the vectors.
  explicit LargestOfGram(const TallForm<T>& tall) : tall_(tall) {
    target_ = staged_squares(tall, tall.gram, tall.k);
    target_.is_opaque = tall.is_opaque;
    if (golub_kahan_fits(tall.cols(), tall.k)) {
      target_.rescue = [&tall] {
        RightVectors<T> found =
            golub_kahan(*tall.A, tall.k, tall.demand.tol, tall.random(), tall.budget);
        std::ranges::for_each(found.values, [](double& value) { value *= value; });
        return found;
      };
    }
  }

  /// On the Gram matrix, formed. Its small values are rounded for good, so it gets one stage.
  LargestOfGram(const TallForm<T>& tall, const MapPointer<T>& formed) : tall_(tall) {
    target_ = staged_squares(tall, as_hermitian(formed), tall.k);
    target_.tolerance.range = infinity;
    target_.method = "covariance";
  }

  /// Whether one stage has left the last value enough digits.
  [[nodiscard]] bool suffices(const Solution<T>& solution) const {
    const double share = solution.findings.pairs.back().value / solution.norm;
    return share > 1 / Accuracy::square_range || share * tall_.demand.tol > 2 * rounding_floor<T>;
  }

  [[nodiscard]] SingularSolution<T> back(Solution<T> solution) const override {
    const double square_norm = solution.norm;
    SingularSolution<T> answer(tall_, std::move(solution), std::sqrt(square_norm));
    if (answer.squares.back().value <= square_norm / Accuracy::square_range) {
      answer.derive_triplets();
      return answer;
    }
    std::vector<double> residuals(tall_.k);
    std::ranges::transform(answer.squares, residuals.begin(), &Finding::residual);
    answer.triplets = triplets_by_scaling(*tall_.A, answer.squared.vectors, residuals);
    return answer;
  }

 private:
  using SingularTransform<T>::target_;

  const TallForm<T>& tall_;
};

/// The smallest values of AᴴA, which squaring may leave too few digits.
template <Scalar T>
class SmallestOfGram final : public SingularTransform<T> {
 public:
  explicit SmallestOfGram(const TallForm<T>& tall) : tall_(tall) {
    this->target_ = {.A = measure(tall.gram, tall.seed, tall.budget),
                     .k = tall.k,
                     .which = Which::smallest,
                     .tolerance = to_own_size<T>(forgiving<T>(tall.demand)),
                     .is_opaque = tall.is_opaque,
                     .root = tall.A};
  }

  [[nodiscard]] SingularSolution<T> back(Solution<T> solution) const override {
    const double norm = std::sqrt(solution.norm);
    SingularSolution<T> answer(tall_, std::move(solution), norm);
    answer.derive_triplets();
    return answer;
  }

 private:
  const TallForm<T>& tall_;
};

/// Every value of AᴴA, for the sake of the smallest. Its eigenvectors leave little for Jacobi's
/// method to do, which then finds those without squaring.
template <Scalar T>
class WholeGram final : public SingularTransform<T> {
 public:
  WholeGram(const TallForm<T>& tall, double norm, bool in_stages) : tall_(tall), norm_(norm) {
    this->target_ = in_stages ? staged_squares(tall, tall.gram, tall.cols())
                              : Target<T>{measure(tall.gram, tall.seed, tall.budget), tall.cols()};
  }

  [[nodiscard]] SingularSolution<T> back(Solution<T> solution) const override {
    SingularSolution<T> answer(tall_, std::move(solution), norm_);
    answer.derive_triplets();
    const std::vector<double> values = answer.triplets.values;
    const Index first = tall_.cols() - tall_.k;
    const double rounding = answer.rounding_of(std::max<Index>(first - 1, 0));
    answer.keep_last();
    const double next = first > 0 ? values[first - 1] : infinity;
    Findings<T>& found = answer.squared.findings;
    found.which = Which::smallest;
    found.judgement = {next - values[first] > 2 * rounding ? Verdict::optimal : Verdict::tie,
                       -next * next, -std::pow(std::max(next - rounding, 0.0), 2)};
    // The whole spectrum shows whether the zeros are a null space.
    const auto is_near_zero = [&](double value) {
      return value > Accuracy::least_share * rounding && value < wide_gap * rounding;
    };
    answer.squared.has_true_zeros |=
        std::ranges::none_of(values, is_near_zero) && values[tall_.cols() / 2] > rounding;
    return answer;
  }

 private:
  const TallForm<T>& tall_;
  double norm_;
};

}  // namespace eigenscape::detail
