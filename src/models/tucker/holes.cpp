#include "models/tucker/holes.hpp"

#include "backend/host.hpp"

namespace eigenscape::detail {
namespace {

Multilinear shaken(Multilinear model, double angle, RandomColumns& random) {
  for (Matrix<double>& U : model.bases) {
    Matrix<double> noise(U.rows(), U.cols());
    cpu_space<double>(U.rows()).fill_random(noise.view(), random);
    U = combination(1, U, angle / std::sqrt(U.rows()), noise);
  }
  return model;
}

/// Over all cells, but for the slices that a notice names as too thin.
double overlap(const Seen& seen, const Multilinear& a, const Multilinear& b) {
  Grid turned = a.core;
  for (Index n = 0; n < seen.axes(); ++n) {
    Matrix<double> rows = conjugate_transpose(a.bases[n]);
    for (Index i = 0; i < rows.cols(); ++i) {
      const bool is_thin = seen.slice_counts[n][i] < static_cast<double>(rows.rows());
      std::fill_n(&rows(0, i), is_thin ? rows.rows() : 0, 0);
    }
    turned = turned.times(n, product(rows, b.bases[n]));
  }
  return dot(turned.in_usual_order(), b.core.in_usual_order());
}

}  // namespace

Refinement fill_holes(const Seen& seen, Multilinear& model, const FitOptions& options,
                      Budget& budget) {
  constexpr int most_shakes = 4;
  // Two ends of one descent differ by less than this share of their cost.
  constexpr double same_cost = 1e-6;
  // Models may differ this much more in their squares than in their cost, if the data fix them.
  constexpr double most_slack = 1e4;
  constexpr double exact = exact_misfit<double> * exact_misfit<double>;
  const auto descend = [&](Multilinear& from) {
    constexpr Index most_steps = 3000;
    Refinement found = fit_around_holes(seen, from, most_steps, budget);
    found.misfit = std::sqrt(cost_of(seen, from));
    if (seen.is_outgrown_by(Seen::whole(from.core).squares)) {
      found.reject("the model is far larger in the holes than the data are. Choose lower ranks");
    }
    return found;
  };
  Refinement best = descend(model);
  RandomColumns random{options.seed, Stream::certificate, Distribution::gaussian};
  double angle = 0.3;
  for (int shake = 0; shake < most_shakes && options.certify && best.has_settled(); ++shake) {
    Multilinear other = shaken(model, angle, random);
    Refinement found = descend(other);
    found.iterations = best.iterations += found.iterations;
    const double cost = best.misfit * best.misfit;
    const double gain = cost - found.misfit * found.misfit;
    if (std::abs(gain) <= same_cost * cost + exact) {
      const double own = overlap(seen, model, model);
      const double apart = own - 2 * overlap(seen, model, other) + overlap(seen, other, other);
      if (apart > std::max(exact, most_slack * std::abs(gain)) * own) {
        best.reject(
            "the holes can be filled in other ways. Choose lower ranks, or supply more entries");
      }
      break;
    }
    if (gain > 0 && found.ending != Ending::rejected) {
      model = std::move(other);
      best = found;
    } else {
      angle /= 5;
    }
  }
  return best;
}

}  // namespace eigenscape::detail
