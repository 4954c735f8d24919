// Levenberg and Marquardt's method, with Nielsen's rule for the damping (1999).
#pragma once

#include <vector>

#include "core/budget.hpp"
#include "refine/refinement.hpp"

namespace eigenscape::detail {

/// A sum of squares that holds its current point.
class LeastSquares {
 public:
  struct Trial {
    double cost = infinity;
    double promised = 0;  ///< The fall in cost, as the linearised model has it.
  };

  virtual ~LeastSquares() = default;

  /// Of the current point, as a share of the data's squares.
  [[nodiscard]] virtual double cost() = 0;
  /// Takes a step, but keeps the current point. The damping is relative to the typical curvature.
  [[nodiscard]] virtual Trial try_step(double damping) = 0;
  /// The last trial becomes the current point.
  virtual void accept() = 0;
  /// Whether further steps lead nowhere.
  [[nodiscard]] virtual bool is_hopeless(Index /*steps*/) const { return false; }
};

struct MarquardtLimits {
  double misfit = 0;  ///< This is small enough.
  double flat = 0;    ///< The cost is stationary once a step lowers it by this share.
  Index most_steps = 0;
};

/// The misfit that it returns is the root of the cost. A hopeless descent ends as slow.
Refinement levenberg_marquardt(LeastSquares& problem, const MarquardtLimits& limits,
                               Budget& budget);

}  // namespace eigenscape::detail
