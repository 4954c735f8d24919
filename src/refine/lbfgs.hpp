#pragma once

#include <functional>

#include "backend/space.hpp"
#include "core/budget.hpp"
#include "refine/refinement.hpp"

namespace eigenscape::detail {

/// Sets the gradient at X, and returns the loss: near the answer, the square of the misfit.
template <Scalar T>
using Loss = std::function<double(View<const T> X, View<T> gradient)>;

/// Stopping here leaves an error far below that which the noise makes.
inline constexpr double flat_loss = 1e-6;

/// The same for `numbers` measurements. With many to spare, a misfit that still creeps down by less
/// than a hundredth of what the unknowns take out of the noise is only fitting that noise.
inline double flat_loss_of(double numbers, double unknowns) {
  constexpr double plenty = 20;
  return numbers < plenty * unknowns ? flat_loss
                                     : std::clamp(0.01 * unknowns / numbers, flat_loss, 1e-4);
}

/// A short descent ends at this flatness, or after this many steps.
inline constexpr double rough_flat = 1e-3;
inline constexpr Index rough_steps = 100;

struct LbfgsLimits {
  double misfit = 0;      ///< This is small enough.
  double flat = 0;        ///< The loss is stationary once a few steps lower it by this share.
  double first_step = 1;  ///< About the inverse of the curvature.
  Index most_steps = 5000;
};

/// Minimises over contiguous reals, in place. Each evaluation counts as `width` products.
template <std::floating_point R>
Refinement lbfgs_on_reals(std::span<R> x, const std::function<double(const R*, R*)>& loss,
                          Index width, const LbfgsLimits& limits, Budget& budget);

template <Scalar T>
Refinement lbfgs(Matrix<T>& X, const Loss<T>& loss, Index width, const LbfgsLimits& limits,
                 Budget& budget) {
  using R = Real<T>;
  const std::size_t size = X.rows() * X.cols() * (is_complex<T> ? 2 : 1);
  return lbfgs_on_reals<R>(
      {reinterpret_cast<R*>(X.data()), size},
      [&](const R* x, R* gradient) {
        return loss({reinterpret_cast<const T*>(x), X.rows(), X.cols()},
                    {reinterpret_cast<T*>(gradient), X.rows(), X.cols()});
      },
      width, limits, budget);
}

}  // namespace eigenscape::detail
