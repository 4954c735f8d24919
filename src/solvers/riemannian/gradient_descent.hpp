#pragma once

#include <deque>

#include "solvers/riemannian/descent.hpp"

namespace eigenscape::detail {

/// Steepest descent with Barzilai–Borwein steps. They work by overshooting now and then, so a step
/// need only beat the worst of the recent costs.
template <Scalar T>
void gradient_descent(Descent<T>& descent) {
  constexpr std::size_t recent_costs = 20;      // As long as an overshoot may take to pay.
  constexpr double sufficient_decrease = 1e-4;  // Armijo's share, small so as to reject few steps.
  constexpr double resize = 4;  // After a rejection, or where there is no curvature.
  // The adaptive choice of Frassoldati, Zanni and Zanghirati (2008).
  constexpr std::size_t recent_short_steps = 5;
  constexpr double disagreement = 0.8;
  const auto remember = [](std::deque<double>& recent, double value, std::size_t count) {
    recent.push_back(value);
    if (recent.size() > count) {
      recent.pop_front();
    }
  };
  const Brockett<T>& g = descent.g;
  const Stiefel<T>& manifold = g.manifold();
  Point<T> trial{g.allocate(), g.allocate()};
  Tall<T> G = g.allocate();
  Tall<T> change = g.allocate();
  std::deque<double> costs{descent.here.cost};
  std::deque<double> short_steps;
  g.gradient(descent.here, G);

  for (double t = 1 / (g.weights().front() * descent.matrix_norm()); descent.goes_on();) {
    const double slope = descent.here.gradient_norm;
    t = std::min(t, 1 / slope);
    g.move(descent.here, -t, G, trial);
    if (trial.cost >
        std::ranges::max(costs) - sufficient_decrease * t * slope * slope + descent.cost_noise()) {
      t /= resize;
      continue;
    }
    std::swap(descent.here, trial);
    descent.note_arrival();
    remember(costs, descent.here.cost, recent_costs);

    // The step is s = −tG, and y is the change in the gradient.
    std::swap(G, change);
    g.gradient(descent.here, G);
    manifold.combine(1, G, -1, change);
    const double yy = manifold.dot(change, change);
    const double sy = t * (yy - manifold.dot(G, change));
    if (sy > 0) {
      // Where the two classic steps disagree, a short one damps the stiff directions first.
      const double long_step = t * t * slope * slope / sy;
      remember(short_steps, sy / yy, recent_short_steps);
      t = short_steps.back() < disagreement * long_step ? std::ranges::min(short_steps) : long_step;
    } else {
      t *= resize;
    }
  }
}

}  // namespace eigenscape::detail
