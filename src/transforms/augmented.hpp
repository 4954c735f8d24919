#pragma once

#include "solvers/orthonormalise.hpp"
#include "transforms/augmented_system.hpp"
#include "transforms/singular.hpp"

namespace eigenscape::detail {

/// (AᴴA + δ²I)⁻¹ through a factorised augmented system, whose largest values stand for the smallest
/// singular values.
template <Scalar T>
class Augmented final : public SingularTransform<T> {
 public:
  /// An earlier, rougher solution knows the norm, and whether the zeros are true ones.
  Augmented(const TallForm<T>& tall, const AugmentedSystem<T>& system,
            const SingularSolution<T>& earlier)
      : tall_(tall),
        system_(system),
        norm_(earlier.norm()),
        has_true_zeros_(earlier.squared.has_true_zeros) {
    // δ² is of the size of the factors' own error, which a solve may show several times over.
    constexpr double error_over_shift = 10;
    this->target_ = {
        .A = measure(system.inverse(), tall.seed, tall.budget),
        .k = tall.k,
        .tolerance = for_inverse<T>({.tol = tall.demand.tol, .takes_noisy_products = true},
                                    error_over_shift * system.shift()),
        .value_map = {-system.shift()},
        .method = "shift_invert",
        .is_positive = true};
  }

  [[nodiscard]] SingularSolution<T> back(Solution<T> solution) const override {
    solution.has_true_zeros = has_true_zeros_;
    solution.noise = 0;
    const Tall<T> V = orthonormal_images<T>(*this->target_.A.map, solution.vectors, tall_.random());
    SingularSolution<T> answer(tall_, std::move(solution), norm_);
    answer.triplets = triplets_in_span(*tall_.A, V, norm_, tall_.random());
    refine_left<T>(
        *tall_.A, answer.triplets, norm_, [&](ConstBlock<T> R) { return system_.least_squares(R); },
        tall_.random());
    return answer;
  }

 private:
  const TallForm<T>& tall_;
  const AugmentedSystem<T>& system_;
  double norm_;
  bool has_true_zeros_;
};

}  // namespace eigenscape::detail
