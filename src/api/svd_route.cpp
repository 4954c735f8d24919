#include "api/svd_route.hpp"

#include "api/patience.hpp"
#include "driver/solve.hpp"
#include "solvers/deflation.hpp"
#include "solvers/minres.hpp"
#include "transforms/augmented.hpp"
#include "transforms/gram.hpp"

namespace eigenscape::detail {
namespace {

/// In the units of `Hints::cost`: a few minutes.
constexpr double dearest_factors = 2e12;
/// With so many columns, finding all values is cheaper than factors, and with so many still takes
/// only seconds. All left vectors must fit in a few hundred megabytes too.
constexpr Index cheap_whole = 300;
constexpr Index largest_whole = 1000;
constexpr double most_entries_of_whole = 5e7;
/// MINRES is slower than factors once the next square is below this share of the norm's.
constexpr double least_gap_for_minres = 1e-6;
/// α lies a little below the wanted values, within these bounds. Factorising again pays only for an
/// α that is much smaller.
constexpr double value_over_alpha = 10;
constexpr double greatest_alpha = 1e-2;
constexpr double alpha_gain = 30;

template <class T>
bool fits_whole(const TallForm<T>& tall, Index most) {
  const double entries =
      static_cast<double>(tall.cols()) * static_cast<double>(tall.A->range().size);
  return tall.cols() <= most && entries <= most_entries_of_whole;
}

template <class T>
SingularSolution<T> from_all_values(const TallForm<T>& tall, double norm, bool in_stages) {
  const WholeGram<T> whole(tall, norm, in_stages);
  return whole.back(solve<T>(whole.target(), {.method = Method::direct}, tall.budget));
}

/// Serves where only the left vectors are at fault, and returns whether it has.
template <class T>
bool refine_by_iteration(const TallForm<T>& tall, AugmentedSystem<T>& system,
                         SingularSolution<T>& found) {
  const double norm = found.norm();
  if (-found.squared.findings.judgement.estimate < least_gap_for_minres * norm * norm &&
      system.cost() < dearest_factors) {
    return false;
  }
  const MapPointer<T> inverse = iterative_inverse(
      deflated(tall.gram, found.triplets.right, norm * norm), epsilon<T>, tall.budget);
  refine_left<T>(
      *tall.A, found.triplets, norm,
      [&](ConstBlock<T> R) { return tall.A->apply_to(inverse->apply_to(R)); }, tall.random());
  return found.all_pass() || tall.budget.has_ended();
}

/// Each run shows how small the values are, and so which system would suit them better.
template <class T>
void improve_by_factors(const TallForm<T>& tall, AugmentedSystem<T>& system,
                        const Strategy<T>& strategy, SingularSolution<T>& found) {
  double alpha = infinity;
  do {
    const double suited = std::clamp(found.triplets.values.front() / value_over_alpha,
                                     rounding_floor<T>, greatest_alpha);
    if (suited > alpha / alpha_gain || !system.factorise(suited)) {
      return;
    }
    alpha = suited;
    const Augmented<T> augmented(tall, system, found);
    found = augmented.back(solve(augmented.target(), strategy, tall.budget));
  } while (!found.all_pass() && !tall.budget.has_ended());
}

}  // namespace

template <Scalar T>
SingularSolution<T> largest_triplets(const TallForm<T>& tall, MapPointer<T> formed,
                                     Strategy<T> strategy) {
  if (formed) {
    const MapPointer<T> only_here = std::move(formed);  // Freed with this block.
    const LargestOfGram<T> covariance(tall, only_here);
    Solution<T> solution = solve(covariance.target(), strategy, tall.budget);
    if (covariance.suffices(solution)) {
      return covariance.back(std::move(solution));
    }
    strategy.start = solution.vectors;
  }
  const LargestOfGram<T> gram(tall);
  return gram.back(solve(gram.target(), std::move(strategy), tall.budget));
}

template <Scalar T>
SingularSolution<T> smallest_triplets(const TallForm<T>& tall, AugmentedSystem<T>& system,
                                      const Strategy<T>& strategy) {
  Budget& budget = tall.budget;
  const Budget::Criterion is_too_slow = dearer_than_factors(
      budget, step_cost_on_host(*tall.gram), [&](double /*at_most*/) { return system.cost(); });
  const SmallestOfGram<T> gram(tall);
  SingularSolution<T> found = gram.back(solve(gram.target(), strategy, budget, is_too_slow));
  const bool is_slow = found.squared.was_too_slow;
  try {
    if (!budget.has_ended() && (is_slow || !found.all_pass())) {
      if (!is_slow && (fits_whole(tall, cheap_whole) ||
                       (fits_whole(tall, largest_whole) && system.cost() >= dearest_factors))) {
        found = from_all_values(tall, found.norm(), false);
      } else if (is_slow ||
                 (!refine_by_iteration(tall, system, found) && system.cost() < dearest_factors)) {
        improve_by_factors(tall, system, strategy, found);
      }
    }
    // Larger values may have left even the largest of those found too few digits.
    const double share = std::max(tall.demand.tol, harmless_floor<T>());
    if (!budget.has_ended() && found.norm() > 0 &&
        found.rounding_of(0) > share * found.triplets.values[0] &&
        fits_whole(tall, largest_whole)) {
      found = from_all_values(tall, found.norm(), true);
    }
  } catch (const Interruption&) {
    found.derive_triplets();
  }
  return found;
}

#define INSTANTIATE(T)                                                                           \
  template SingularSolution<T> largest_triplets(const TallForm<T>&, MapPointer<T>, Strategy<T>); \
  template SingularSolution<T> smallest_triplets(const TallForm<T>&, AugmentedSystem<T>&,        \
                                                 const Strategy<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
