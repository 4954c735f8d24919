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

struct LbfgsLimits {
  double misfit = 0;      ///< This is small enough.
  double flat = 0;        ///< The loss is stationary once a few steps lower it by this share.
  double first_step = 1;  ///< About the inverse of the curvature.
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
