#include "api/review.hpp"

#include "api/digits.hpp"
#include "transforms/mass.hpp"

namespace eigenscape::detail {
namespace {

/// An inverse magnifies the errors of another solver's vectors, most of all on an eigenvalue. So
/// vectors that pass the matrix's own test are compared with a solution that starts from them.
/// Returns whether they are as near to the shift.
template <class T>
bool judge_by_solving(Route<T>& route) {
  route.forward = forward_transform(route.pencil);
  route.keep(solve(route.aim({Which::largest}), route.strategy, route.budget));
  if (!route.solution.has_converged()) {
    return false;
  }
  const double shift = route.shift();
  std::vector<Finding> given = route.solution.findings.pairs;
  std::ranges::sort(given, {}, [&](const Finding& pair) { return std::abs(pair.value - shift); });
  route.strategy.start_role = StartRole::guess;
  route.follow();
  route.strategy.start_role = StartRole::answer;

  const ValueMap& map = route.solution.findings.value_map;
  for (Index i = 0; i < route.request.k; ++i) {
    Finding& pair = route.solution.findings.pairs[i];
    const double found = route.solution.eigenvalue(i);
    const double error = given[i].slack + map.error(pair.value, pair.slack);
    const double apart = std::abs(found - given[i].value);
    if (std::abs(given[i].value - shift) - std::abs(found - shift) > error) {
      return false;
    }
    if (apart > error) {  // It is as near, but on the other side.
      pair.value = map.gain / (given[i].value - map.pole.value_or(0));
    }
    pair.rounding = (given[i].slack + std::min(apart, error)) * route.pencil.unit();
  }
  return true;
}

/// The route's solution in the user's terms, unless it doubts vectors that solving can vouch for.
template <class T>
Solution<T> concluded(Route<T>& route) {
  const bool is_in_doubt = !route.solution.has_converged() ||
                           route.solution.findings.judgement.verdict == Verdict::undecided;
  if (is_in_doubt && route.request.starts_from_answer() && route.request.near && route.inverted &&
      !route.budget.has_ended() && !route.pencil.has_singular_mass()) {
    auto first = std::pair(route.solution, route.inverted);
    if (!judge_by_solving(route)) {
      std::tie(route.solution, route.inverted) = std::move(first);
    }
  }
  return route.way_back();
}

/// The distance from the shift to the farthest value. Infinite if nothing nearer would matter:
/// the values have not converged, or their bounds all take in the shift.
template <class T>
double reach_of(const Findings<T>& found) {
  double reach = 0;
  if (found.value_map.pole && found.converged() == found.count()) {
    for (const Finding& pair : found.pairs) {
      const double distance =
          std::abs(found.value_map.eigenvalue(pair.value) - *found.value_map.pole);
      reach = distance > pair.rounding ? std::max(reach, distance) : reach;
    }
  }
  return reach > 0 ? reach : infinity;
}

/// Whether a value would have more digits without the shift, than its own rounding takes.
template <class T>
bool is_blurred_by_shift(const Solution<T>& solution, double tol) {
  const double blur = rounding_floor<T> * std::abs(solution.findings.value_map.pole.value_or(0));
  return std::ranges::any_of(solution.findings.pairs, [&](const Finding& pair) {
    const double size = std::abs(solution.findings.value_map.eigenvalue(pair.value));
    return blur > std::max(rounding_floor<T> * pair.sensitivity,
                           std::min(tol, harmless_floor<T>()) * size);
  });
}

/// Factors round a stiff link into its neighbours. Deflation does not, if there are few enough.
template <class T>
std::optional<Solution<T>> without_stiff_links(Route<T>& route, const Solution<T>& factorised) {
  const Finding& last = factorised.findings.pairs.back();
  const bool is_blurred =
      last.rounding > blurred_share * std::abs(factorised.eigenvalue(route.request.k - 1));
  if (!is_blurred || !route.has_factorised_an_end || factorised.has_true_zeros ||
      !route.seeks_digits() || route.pencil.has_singular_mass() ||
      !route.budget.has_left(sample_steps)) {
    return std::nullopt;
  }
  route.forward = forward_transform(route.pencil);
  const std::vector<double> sample =
      sample_spectrum(route.forward->unranked(), route.request.seed, route.budget);
  if (sample.back() < harmless_range<T>() * bulk_of(sample)) {
    return std::nullopt;
  }
  route.keep(solve(route.aim({Which::smallest}), route.strategy, route.budget));
  if (!route.solution.precise || !route.solution.has_converged()) {
    return std::nullopt;
  }
  Solution<T> deflated = route.way_back();
  const Finding& pair = deflated.findings.pairs.back();
  const double error = deflated.findings.value_map.error(pair.value, pair.floor) + pair.rounding;
  return error < last.rounding ? std::optional(std::move(deflated)) : std::nullopt;
}

}  // namespace

template <Scalar T>
Solution<T> reviewed(Route<T>& route) {
  Solution<T> solution = concluded(route);
  using PastZero = typename Route<T>::PastZero;
  if (route.past_zero == PastZero::used && !route.budget.has_ended() &&
      is_blurred_by_shift(solution, route.tol())) {
    route.past_zero = PastZero::forbidden;
    route.follow();
    solution = concluded(route);
  }
  const double reach = reach_of(solution.findings) / route.pencil.unit();
  if (route.inverted && route.inverter.limit_perturbations(route.inverted->inverse(), reach)) {
    route.follow();
    solution = concluded(route);
  }
  return without_stiff_links(route, solution).value_or(std::move(solution));
}

#define INSTANTIATE(T) template Solution<T> reviewed(Route<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
