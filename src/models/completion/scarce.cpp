#include "models/completion/scarce.hpp"

#include "models/completion/tangent.hpp"
#include "refine/variational.hpp"

namespace eigenscape::detail {
namespace {

/// The first noise, as a share of the entries' mean square.
constexpr double first_noise = 0.1;
/// From this misfit on, Newton's method is safe.
constexpr double near_exact = 1e-4;
/// Noise that is this far below the residual no longer changes anything.
constexpr double frozen = 0.05;
constexpr Index most_scarce_steps = 40;
constexpr CgLimits newton_solve{0.01, 200};

double squares_of(const Observations& pattern) {
  const std::span<const double> values = pattern.row_values();
  return std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0);
}

void note_step(Refinement& found, const Als& als, double squares, double tol, Budget& budget) {
  found.misfit = std::sqrt(als.measure().fitted / squares);
  ++found.iterations;
  budget.note_step(0, found.misfit / tol, false);
}

}  // namespace

Refinement fit_scarce_entries(Als& als, const Observations& pattern, double cooling, double tol,
                              Budget& budget) {
  const double squares = squares_of(pattern);
  const double count = pattern.offsets[pattern.height];
  const double spare = std::max(
      1.0, count - unknowns_of_rank<double>(als.rank(), pattern.height, pattern.width, false));
  Refinement found{.misfit = infinity, .method = "variational als"};
  VariationalAls bayes(als);
  double noise = first_noise * squares / count;
  for (double left = 0;
       noise > frozen * left && found.misfit > near_exact && budget.affords(als.rank());) {
    budget.count_pass(als.rank());
    bayes.sweep(noise);
    note_step(found, als, squares, tol, budget);
    left = found.misfit * found.misfit * squares / spare;
    noise *= std::clamp(left / noise, std::pow(cooling, 3.5), cooling);
  }
  constexpr Index patience = 5;
  const std::vector<double> cooled = als.save();
  Refinement last = finish_by_newton(als, pattern, found, patience, tol, budget);
  if (last.is_final<double>()) {
    return last;
  }
  // On noisy entries, those steps send thin lines far away.
  als.restore(cooled);
  found.iterations = last.iterations;
  return found;
}

Refinement finish_by_newton(Als& als, const Observations& pattern, Refinement found, Index patience,
                            double tol, Budget& budget) {
  const double squares = squares_of(pattern);
  // Levenberg and Marquardt's damping, which fades with the misfit.
  const double size = std::sqrt(squares / pattern.offsets[pattern.height]);
  Index idle_steps = 0;
  for (Index step = 0; step < most_scarce_steps && idle_steps < patience && found.misfit > tol &&
                       budget.affords(als.rank());
       ++step) {
    const double before = found.misfit;
    const EntryTangent tangent(pattern, als, Ridges{size * (before * before + 1e-14)}, budget);
    tangent.move(als, conjugate_gradients(tangent.on_steps(&Tangent::normal),
                                          tangent.back(tangent.residual()), newton_solve, budget)
                          .x);
    // The valley is curved, and a straight step leaves its floor.
    budget.count_pass(als.rank());
    als.fit(column_side, {});
    als.fit(row_side, {});
    note_step(found, als, squares, tol, budget);
    idle_steps += found.misfit < 0.99 * before ? 0 : 1;
  }
  found.ending = budget.has_ended()    ? Ending::interrupted
                 : found.misfit <= tol ? Ending::target
                                       : Ending::stationary;
  return found;
}

}  // namespace eigenscape::detail
