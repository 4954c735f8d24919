#pragma once

#include "solvers/riemannian/descent.hpp"

namespace eigenscape::detail {

struct ModelStep {
  double decrease = 0;  ///< What the quadratic model promises.
  double length = 0;    ///< In the preconditioner's norm, like the radius.
  bool is_on_boundary = false;
};

/// Steihaug and Toint's truncated conjugate gradients: `step` roughly minimises the quadratic model
/// within the radius. `M_step` is its product, and `work` has four times its columns.
template <Scalar T>
ModelStep truncated_cg(const Descent<T>& descent, double radius, Block<T> step, Block<T> M_step,
                       Block<T> work) {
  const Brockett<T>& g = descent.g;
  const Stiefel<T>& manifold = g.manifold();
  const Block<T> residual = work.columns(0, step.cols);
  const Block<T> direction = work.columns(step.cols, step.cols);
  const Block<T> image = work.columns(2 * step.cols, step.cols);
  const Block<T> M_direction = work.columns(3 * step.cols, step.cols);

  g.gradient(descent.here, residual);
  descent.precondition(residual, image);
  manifold.combine(-1, image, 0, direction);
  double rz = manifold.dot(residual, image);
  // The model's residual must fall to this share, but no further than the pairs need.
  constexpr double linear_rate = 0.1;
  constexpr double share_of_needed = 0.5;
  // Aiming at quadratic convergence would chase the flat directions of a repeated eigenvalue.
  const double superlinear =
      std::min(linear_rate,
               std::sqrt(descent.here.gradient_norm / (descent.total_weight() * descent.width())));
  const double goal =
      rz * std::pow(std::max(superlinear, share_of_needed / descent.shortfall()), 2);

  // Inner products of the step s and the direction d, in the preconditioner's metric.
  double ss = 0;
  double sd = 0;
  double dd = rz;
  ModelStep result;
  while (rz > goal && rz > 0 && descent.affords_pass()) {
    g.matrix().apply(direction, M_direction);
    // The preconditioner drops the normal part, so it need not be projected away.
    g.unprojected_hessian(descent.here, direction, M_direction, image);
    const double curvature = manifold.dot(direction, image);
    const double to_boundary = (std::sqrt(sd * sd + dd * (radius * radius - ss)) - sd) / dd;
    result.is_on_boundary = rz >= to_boundary * curvature;
    const double alpha = result.is_on_boundary ? to_boundary : rz / curvature;
    manifold.combine(alpha, direction, ss > 0 ? 1 : 0, step);
    manifold.combine(alpha, M_direction, ss > 0 ? 1 : 0, M_step);
    result.decrease += alpha * (rz - alpha * curvature / 2);
    ss += alpha * (2 * sd + alpha * dd);
    if (result.is_on_boundary) {
      break;
    }
    manifold.combine(alpha, image, 1, residual);
    descent.precondition(residual, image);
    const double previous_rz = std::exchange(rz, manifold.dot(residual, image));
    const double beta = rz / previous_rz;
    manifold.combine(-1, image, beta, direction);
    sd = beta * (sd + alpha * dd);
    dd = rz + beta * beta * dd;
  }
  result.length = std::sqrt(ss);
  return result;
}

/// The Riemannian trust-region method of Absil, Baker and Gallivan.
template <Scalar T>
void trust_regions(Descent<T>& descent) {
  const Brockett<T>& g = descent.g;
  // The usual thresholds on the real decrease, as a share of the model's.
  constexpr double poor = 0.25;
  constexpr double good = 0.75;
  constexpr double acceptable = 0.1;
  constexpr double shrinkage = 4;
  const Tall<T> step = g.allocate();
  const Tall<T> M_step = g.allocate();
  const Tall<T> work = g.manifold().space().allocate(4 * step.cols);
  // At this radius every column can turn by about half a right angle.
  const double widest = std::sqrt(descent.total_weight() * descent.width());

  for (double radius = widest / 2; descent.goes_on();) {
    const ModelStep model = truncated_cg<T>(descent, radius, step, M_step, work);
    if (!(model.length > 0)) {
      return;
    }
    const double cost = g.curve(descent.here, step, M_step).cost(1);
    // Near the end both decreases drown in rounding, and the model is trusted.
    const double agreement =
        (descent.here.cost - cost + descent.cost_noise()) / (model.decrease + descent.cost_noise());
    if (agreement < poor) {
      radius = model.length / shrinkage;
    } else if (agreement > good && model.is_on_boundary) {
      radius = std::min(2 * radius, widest);
    }
    if (agreement > acceptable) {
      g.move_along(descent.here, 1, step, M_step);
      descent.note_arrival();
    }
  }
}

}  // namespace eigenscape::detail
