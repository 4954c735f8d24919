// The legs for the two ends of the spectrum.
#include "api/digits.hpp"
#include "api/patience.hpp"
#include "api/route.hpp"
#include "core/text.hpp"
#include "solvers/riemannian/riemannian.hpp"
#include "transforms/counter.hpp"
#include "transforms/mass.hpp"

namespace eigenscape::detail {
namespace {

/// For a few more digits, factors may cost this many times the iteration, or a second.
constexpr double factors_over_iteration = 20;
constexpr double cost_of_a_second = 1e10;
/// Products for each row that the direct method may need over its stages.
constexpr Index direct_stages = 4;

/// Each further shift gains less, so the last runs to its end.
constexpr int most_shifts = 4;
/// A shift lies below the lowest value by the wanted values' spread over this. A nearer one would
/// gain little, and lose the others digits.
constexpr double spread_over_distance = 10;
/// Zero serves as the shift unless the lowest value lies this many such distances above it.
constexpr double distances_from_zero = 30;
/// A shift that proves too high costs a factorisation, so the next goes much further.
constexpr double distance_growth = 8;
/// A first shift lies below zero by this share of the last value, as it is foretold.
constexpr double share_past_zero = 1e-3;
/// An iteration that was foretold to be the cheaper may take this many times as long.
constexpr double forecast_shortfall = 2;
/// With a good shift, the inverse needs no more passes than these, and these for each pair.
constexpr Index usual_passes = 50;
constexpr Index usual_passes_per_pair = 3;

/// The first k at one end, from a solution that has every pair.
template <class T>
Solution<T> most_wanted_of_all(Solution<T> all, const Space<T>& space, Index k, Which which) {
  Findings<T>& found = all.findings;
  found.which = which;
  std::vector<Index> order = found.sort();
  found.judgement = {Verdict::optimal, -infinity, -infinity};
  if (k < found.count()) {
    const Finding& last = found.pairs[k - 1];
    const Finding& next = found.pairs[k];
    const double bound = found.rank(next.value) + next.slack;
    found.judgement = {
        bound < found.rank(last.value) - last.slack ? Verdict::optimal : Verdict::tie,
        found.rank(next.value), bound};
  }
  order.resize(k);
  found.pairs.resize(k);
  all.vectors = space.gather(all.vectors, order);
  return all;
}

/// Where nearly all values are wanted, those without digits may lie between dominant ones of both
/// signs. Then all are found in the order of their sizes, and the wanted ones picked out.
template <class T>
void mend_across_zero(Route<T>& route) {
  Solution<T>& solution = route.solution;
  const std::vector<Finding>& pairs = solution.findings.pairs;
  const auto lacks = [&](const Finding& pair) {
    return pair.floor > std::max(route.tol(), harmless_floor<T>()) * std::abs(pair.value);
  };
  if (solution.method == "direct" && route.size() <= Pencil<T>::worth_storing &&
      route.pencil.excluded().cols == 0 && route.seeks_digits() &&
      route.budget.has_left(direct_stages * route.size()) && !pairs.back().is_fine &&
      starts_far_out(solution) && std::ranges::any_of(pairs, lacks)) {
    solution = most_wanted_of_all(
        solve<T>(route.forward->aim_at_all(), {.method = Method::direct}, route.budget),
        route.pencil.space(), route.request.k, solution.findings.which);
  }
}

/// Where the wanted values seem to lie.
struct Guess {
  double lowest;
  double error;
  double last;
  double tiny;  ///< The matrix's rounding floor.
  bool is_foretold = false;
};

template <class T>
Guess guess_from(const Solution<T>& solution, double tiny) {
  const Finding& first = solution.findings.pairs[0];
  return {solution.eigenvalue(0), solution.findings.value_map.error(first.value, first.residual),
          solution.eigenvalue(solution.findings.count() - 1), tiny};
}

/// Where A is not definite on the unknowns without mass, no shift makes it so. One is then below
/// the spectrum if it has no more negative pivots than the lowest of all.
template <class T>
std::pair<double, Inverse<T>> factorise_below_by_counts(Route<T>& route, double shift,
                                                        double distance) {
  Counter<T> counter(route.pencil);
  const auto [lowest, highest] = counter.ends_of({-infinity, infinity});
  if (const Index finite = highest.below - lowest.below; route.request.k > finite) {
    refuse("k is ", route.request.k, ", but only ", finite,
           " eigenvalues are finite. Choose a smaller k.");
  }
  for (; shift > lowest.at && counter.border_at(shift, Zeros::negative).below > lowest.below;
       distance *= distance_growth * distance_growth) {
    shift -= distance;
  }
  shift = std::max(shift, lowest.at);
  return {shift, route.inverter.at(shift)};
}

/// The factorisation itself proves that a shift is below the spectrum. Zero comes early, since it
/// keeps every digit of a semidefinite matrix's small values.
template <class T>
std::pair<double, Inverse<T>> factorise_below(Route<T>& route, const Guess& guess) {
  const double lowest = guess.lowest;
  const double tiny = guess.tiny;
  double distance = std::max({guess.error, (guess.last - lowest) / spread_over_distance, tiny});
  distance = std::isfinite(distance) ? distance : std::abs(lowest) + tiny;

  route.inverted = nullptr;  // Frees the last factors.
  Inverse<T> inverse;
  const auto works = [&](double shift) {
    inverse = route.inverter.below_spectrum(shift).value_or(Inverse<T>{});
    return inverse.map != nullptr;
  };
  const bool is_near_zero = lowest > -tiny && lowest < distances_from_zero * distance;
  using PastZero = typename Route<T>::PastZero;
  if (const double shift = -share_past_zero * guess.last;
      is_near_zero && guess.is_foretold && shift < -tiny &&
      route.past_zero != PastZero::forbidden && works(shift)) {
    route.past_zero = PastZero::used;
    return {shift, std::move(inverse)};
  }
  for (const double shift : {0.0, -tiny}) {
    if (is_near_zero && works(shift)) {
      return {shift, std::move(inverse)};
    }
  }
  while (!works(lowest - distance)) {
    if (route.pencil.has_singular_mass()) {
      return factorise_below_by_counts(route, is_near_zero ? 0 : lowest - distance, distance);
    }
    distance = distance_growth * std::max(distance, tiny);
    if (!std::isfinite(lowest - distance)) {
      refuse("no shift makes the matrix definite. Check that its entries are of a sane size.");
    }
  }
  return {lowest - distance, std::move(inverse)};
}

/// Each run that is still slow tells a closer shift.
template <class T>
void solve_by_factors(Route<T>& route, Guess guess) {
  const Index k = route.request.k;
  route.has_factorised_an_end = true;
  int shifts = 0;
  do {
    auto [shift, inverse] = factorise_below(route, guess);
    // The inverse's test allows tol · |λ − shift|, but the user asked for tol · |λ|.
    const double least_size =
        guess.is_foretold && guess.last > 0 ? infinity : std::max(-guess.last, guess.tiny);
    const double tol = shift < -least_size && route.seeks_digits()
                           ? route.tol() * least_size / -shift
                           : route.tol();
    const double solves = route.pencil.plan().fill().cost() / cost_on_host(*inverse.map);
    const Index last_pass =
        route.budget.passes() + usual_passes + usual_passes_per_pair * k + std::lround(solves);
    const bool may_move = ++shifts < most_shifts;
    route.keep(solve(route.aim_at_inverse(std::move(inverse),
                                          {.shift = shift, .tol = tol, .is_below_spectrum = true}),
                     route.strategy, route.budget,
                     [=](const Budget& now) { return may_move && now.passes() > last_pass; }));
    route.solution.remark =
        "; factorised at the shift " + digits(shift * route.pencil.signed_unit() + 0.0, 4);
    guess = guess_from(route.solution, guess.tiny);
  } while (route.solution.was_too_slow);
}

/// The last solution tells where a shift may lie.
template <class T>
Leg<T> small_end_by_factors(Route<T>& route) {
  const bool passed = route.solution.has_converged();
  solve_by_factors(route, guess_from(route.solution, route.solution.findings.pairs[0].floor));
  // Vectors that have passed the matrix's own test owe the inverse's nothing.
  for (Finding& pair : route.solution.findings.pairs) {
    pair.passes |= passed && !route.seeks_digits();
  }
  return {};
}

/// Forming takes a product for each row, but shows what no product with a full vector can.
template <class T>
Leg<T> small_end_of_operator(Route<T>& route) {
  route.keep(solve(route.aim({Which::smallest}), route.strategy, route.budget));
  mend_across_zero(route);
  const Solution<T>& solution = route.solution;
  const Finding& last = solution.findings.pairs.back();
  // Each value that is not zero to real rounding counts.
  const bool lacks = std::ranges::any_of(solution.findings.pairs, [&](const Finding& pair) {
    return lacks_digits<T>(pair, route.tol(), grave_shortfall) &&
           (&pair == &last || !pair.looks_like_zero());
  });
  if (lacks && !is_null_space(solution) && !is_dominated(solution) && route.seeks_digits() &&
      !route.budget.has_ended() &&
      route.size() <= std::max(Pencil<T>::largest_formed, route.budget.products())) {
    route.pencil.store();
  }
  return {std::isfinite(route.inverter.cost()) ? small_end_by_factors<T> : nullptr};
}

/// Factorises at once if the forecast says that this is the cheaper. Returns whether it has.
template <class T>
bool factorise_at_once(Route<T>& route) {
  const auto [seen, lowest, last, norm, iterating, pace] = *route.low_end;
  if (iterating < route.inverter.least_cost() || iterating < route.inverter.cost(iterating)) {
    return false;
  }
  route.forward = nullptr;
  route.pencil.drop_copy();
  const double tiny = rounding_floor<T> * norm;
  // The end of a semidefinite matrix's spectrum is as likely to be foretold below zero as above.
  const bool may_be_zero = seen > -tiny && lowest < seen - lowest;
  solve_by_factors(route, may_be_zero ? Guess{0, seen, last - lowest, tiny, true}
                                      : Guess{lowest, seen - lowest, last, tiny, true});
  return true;
}

/// The first run does not deflate, since factors may win the digits at less cost.
template <class T>
Leg<T> small_end_of_matrix(Route<T>& route) {
  const double foretold = route.foresee() ? route.low_end->cost : 0;
  if (route.low_end && factorise_at_once(route)) {
    return {};
  }
  route.forward = route.forward ? route.forward : forward_transform(route.pencil);
  const double step_cost =
      step_cost_on_host(*route.forward->unranked().map) * route.low_end.value_or(LowEnd{}).pace;
  const auto factors_cost = [&](double at_most = infinity) { return route.inverter.cost(at_most); };
  route.keep(solve(
      route.aim({Which::smallest}, false), route.strategy, route.budget,
      dearer_than_factors(route.budget, step_cost, factors_cost, forecast_shortfall * foretold)));
  const Solution<T>& solution = route.solution;
  const auto lacks = [&](double shortfall) {
    return route.seeks_digits() && lacks_digits(solution, route.tol(), shortfall);
  };
  if (!solution.was_too_slow && (route.budget.has_ended() || !lacks(1))) {
    return {};
  }
  if (is_dominated(solution) || (solution.method == "direct" && starts_far_out(solution) &&
                                 route.size() <= Pencil<T>::worth_storing)) {
    route.keep(solve(route.aim({Which::smallest}), route.strategy, route.budget));
    mend_across_zero(route);
    return {};
  }
  const double spent = step_cost * static_cast<double>(route.budget.passes());
  const bool is_grave = lacks(grave_shortfall) && !is_null_space(solution);
  const double worth = std::max(factors_over_iteration * spent, cost_of_a_second);
  if (solution.was_too_slow || factors_cost(worth) <= worth ||
      (is_grave && std::isfinite(factors_cost()))) {
    return {small_end_by_factors<T>};
  }
  if (is_grave) {
    route.keep(solve(route.aim({Which::smallest}), route.strategy, route.budget));
  }
  return {};
}

}  // namespace

template <Scalar T>
Leg<T> large_end(Route<T>& route) {
  route.keep(solve(route.aim({Which::largest}), route.strategy, route.budget));
  mend_across_zero(route);
  const Solution<T>& solution = route.solution;
  if (route.strategy.method != Method::automatic || !route.seeks_digits() ||
      route.budget.has_ended() ||
      !lacks_digits<T>(solution.findings.pairs.back(), route.tol(), grave_shortfall) ||
      is_dominated(solution) || is_null_space(solution)) {
    return {};
  }
  // Far larger values lie below them, so the largest values are the small end of −A.
  route.pencil.negate();
  route.forward = forward_transform(route.pencil);
  return {small_end<T>};
}

template <Scalar T>
Leg<T> small_end(Route<T>& route) {
  if (route.strategy.method != Method::automatic) {
    route.keep(solve(route.aim({Which::smallest}), route.strategy, route.budget));
    const Solution<T>& solution = route.solution;
    const Finding& last = solution.findings.pairs.back();
    if (is_riemannian(route.strategy.method) || !route.seeks_digits() ||
        last.floor < blurred_share * std::abs(last.value) || is_dominated(solution) ||
        is_null_space(solution) || solution.has_true_zeros || !route.budget.try_again()) {
      return {};
    }
    // No choice of method is worth values without a digit.
    route.strategy.method = Method::automatic;
    route.strategy.preconditioner = nullptr;
  }
  return {route.pencil.has_entries() ? small_end_of_matrix<T> : small_end_of_operator<T>};
}

template <Scalar T>
Leg<T> small_end_of_singular_mass(Route<T>& route) {
  route.pencil.store();
  if (!route.pencil.has_entries()) {
    refuse(
        "the mass matrix is singular, so its smallest values need factors, which these matrices "
        "do not allow. Pass near, with a shift below them.");
  }
  // With nothing known, the values are guessed to be zeros.
  solve_by_factors(route, {0, rounding_floor<T>, 0, rounding_floor<T>});
  return {};
}

#define INSTANTIATE(T)                  \
  template Leg<T> large_end(Route<T>&); \
  template Leg<T> small_end(Route<T>&); \
  template Leg<T> small_end_of_singular_mass(Route<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
