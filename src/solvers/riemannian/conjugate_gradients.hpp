#pragma once

#include "solvers/riemannian/descent.hpp"

namespace eigenscape::detail {

/// Newton's step along the curve, shortened until it passes Armijo's test.
template <Scalar T>
double line_search(const Curve<T>& curve, double slope, double cost_noise) {
  constexpr double sufficient_decrease = 0.1;  // Newton's step gives a half on a parabola.
  const double longest = 1 / curve.speed();
  double t = curve.curvature() > 0 ? std::min(-slope / curve.curvature(), longest) : longest;
  const double cost = curve.cost(0);
  while (curve.cost(t) > cost + sufficient_decrease * t * slope + cost_noise) {
    t /= 2;
  }
  return t;
}

/// Preconditioned Polak–Ribière, with directions carried along by projection. The product with the
/// direction serves both the line search and the next point, so a step costs one pass.
template <Scalar T>
void conjugate_gradients(Descent<T>& descent) {
  constexpr Index steps_between_fresh_products = 50;  // Updated ones gather rounding.
  constexpr double least_slope = 0.1;  // Of the gradient's. A flatter direction is dropped.
  const Brockett<T>& g = descent.g;
  const Stiefel<T>& manifold = g.manifold();
  Point<T>& here = descent.here;
  const Tall<T> U = g.allocate();
  const Tall<T> Z = g.allocate();
  Tall<T> G = g.allocate();
  Tall<T> previous_G = g.allocate();

  double previous_gz = 0;
  for (Index step = 1; descent.goes_on(); ++step) {
    std::swap(G, previous_G);
    g.gradient(here, G);
    descent.precondition(G, Z);
    const double gz = manifold.dot(G, Z);
    if (!(gz > 0)) {
      return;
    }
    double beta = step > 1 ? std::max(0.0, (gz - manifold.dot(previous_G, Z)) / previous_gz) : 0;
    double slope = -gz;
    if (beta > 0) {
      manifold.project(here.X, U);
      slope += beta * manifold.dot(G, U);
    }
    if (slope > -least_slope * gz) {
      beta = 0;
      slope = -gz;
    }
    manifold.combine(-1, Z, beta, U);
    previous_gz = gz;

    const Block<T> MU = Z;
    g.matrix().apply(U, MU);
    const double t = line_search(g.curve(here, U, MU), slope, descent.cost_noise());
    if (step % steps_between_fresh_products == 0) {
      g.move(here, t, U, here);
    } else {
      g.move_along(here, t, U, MU);
    }
    descent.note_arrival();
  }
}

}  // namespace eigenscape::detail
