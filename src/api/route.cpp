#include "api/route.hpp"

#include "api/preconditioner.hpp"
#include "solvers/riemannian/riemannian.hpp"
#include "transforms/mass.hpp"

namespace eigenscape::detail {
namespace {

template <class T>
Leg<T> first_leg(Route<T>& route) {
  const Request<T>& request = route.request;
  if (route.pencil.has_mass() && route.budget.has_ended()) {
    throw Interruption();
  }
  if (request.near) {
    return {near_shift<T>};
  }
  if (route.pencil.has_singular_mass()) {
    return {small_end_of_singular_mass<T>};
  }
  if (request.conventions.has_crowded_top) {
    route.pencil.negate();
  }
  if (route.pencil.defers_root() && request.offset == 0 && !route.pencil.is_negated()) {
    return {small_end<T>};
  }
  route.forward = forward_transform(route.pencil);
  if (route.strategy.preconditioner) {
    check_preconditioner(route.forward->unranked(), *route.strategy.preconditioner, request.which,
                         request.seed, route.budget);
  }
  if (request.which == Which::magnitude || request.gain != 1 || request.offset != 0) {
    route.keep(solve(route.aim(route.ranking()), route.strategy, route.budget));
    return {};
  }
  return {request.which == Which::smallest || route.pencil.is_negated() ? small_end<T>
                                                                        : large_end<T>};
}

/// Whether the end that has stood in for a shift has turned out to reach so far past it, that its
/// first value may not be among the nearest.
template <class T>
bool shift_lies_inside(Route<T>& route) {
  const auto outside = std::exchange(route.outside, std::nullopt);
  if (!outside) {
    return false;
  }
  const auto inwards = [&](Index i) {
    return outside->side * (route.solution.eigenvalue(i) - route.shift());
  };
  // Where an inverse is dear, zeros that rounding has split are not worth one.
  const Findings<T>& found = route.solution.findings;
  const double own = found.value_map.error(found.pairs[0].value, found.pairs[0].slack);
  const double forgiven = std::min(outside->rounding, own);
  const bool is_inside = -inwards(0) > std::max(forgiven, inwards(route.request.k - 1));
  if (is_inside && !route.budget.try_again()) {
    throw Interruption();
  }
  return is_inside;
}

/// An end lists the values on the near side of its shift in the wrong order.
template <class T>
void sort_by_distance(Solution<T>& solution, const Space<T>& space) {
  Findings<T>& found = solution.findings;
  const auto distance = [&](Index i) { return std::abs(solution.eigenvalue(i) - *found.centre); };
  std::vector<Index> order(found.count());
  std::iota(order.begin(), order.end(), 0);
  if (!std::ranges::is_sorted(order, {}, distance)) {
    std::ranges::stable_sort(order, {}, distance);
    const std::vector<Finding> before = found.pairs;
    std::ranges::transform(order, found.pairs.begin(), [&](Index i) { return before[i]; });
    solution.vectors = space.gather(solution.vectors, order);
  }
}

}  // namespace

template <Scalar T>
Route<T>::Route(Pencil<T>& matrices, const Request<T>& asked, Budget& run)
    : pencil(matrices),
      request(asked),
      budget(run),
      inverter(pencil, request.inverse ? request.inverse->map() : nullptr, request.may_iterate),
      strategy(strategy_of<T>(request, request.conventions, size(), request.k, budget)),
      first{first_leg<T>} {
  strategy.method = request.preconditioner ? Method::lobpcg : request.method;
  if (request.preconditioner) {
    strategy.preconditioner = pencil.around(request.preconditioner->map());
  }
  // A hint is not worth the root.
  if (is_given(request.start) && !pencil.defers_root()) {
    strategy.start = pencil.to_working(pencil.plain_space().upload(request.start));
  }
}

template <Scalar T>
void Route<T>::follow() {
  for (Leg leg = first; leg.run != nullptr;) {
    leg = leg.run(*this);
    if (leg.run == nullptr && shift_lies_inside(*this)) {
      leg = {shift_invert<T>};
    }
  }
  if (ranking().is_by_size()) {
    solution.findings.centre = request.near;
  }
}

template <Scalar T>
Solution<T> Route<T>::way_back() {
  Solution<T> back = inverted ? inverted->back(solution) : forward->back(solution);
  if (back.findings.centre && back.findings.which != Which::magnitude) {
    sort_by_distance(back, pencil.plain_space());
  }
  return back;
}

template <Scalar T>
const std::optional<LowEnd>& Route<T>::foresee() {
  // The forecast sees the excluded values too, which are usually the lowest.
  const Index k = request.k + pencil.excluded().cols;
  const bool has_choice = pencil.has_entries() && !pencil.lacks_root() && !strategy.is_warm() &&
                          strategy.method == Method::automatic &&
                          size() > Pencil<T>::worth_storing && !wants_most_of_space(size(), k);
  if (!low_end && has_choice && budget.has_left(forecast_steps + 2 * k)) {
    const bool is_rough = pencil.defers_root();
    forward = forward || is_rough ? forward : forward_transform(pencil);
    const Measured<T> B = is_rough ? rough_forward(pencil) : forward->unranked();
    // The root is about a third of the pencil's factors.
    const double pass = is_rough ? pencil.plan().fill().cost_of_solve() / 3 : 0;
    low_end = forecast_low_end(
        B, {pencil.has_mass() ? nullptr : pencil.entries(), cost_on_host(*B.map) + pass}, k, tol(),
        request.seed, budget);
  }
  return low_end;
}

template <Scalar T>
const Target<T>& Route<T>::aim(Ranking ranking, bool may_deflate) {
  inverted = nullptr;
  // A path has one cost, so a descent is never deflated.
  return forward->aim(ranking, may_deflate && seeks_digits() && !is_riemannian(strategy.method));
}

template <Scalar T>
const Target<T>& Route<T>::aim_at_inverse(Inverse<T> inverse, typename ShiftInvert<T>::Aim wanted) {
  wanted.answer = request.starts_from_answer() ? request.start : MatrixRef<T>{};
  inverted = std::make_shared<ShiftInvert<T>>(pencil, std::move(inverse), wanted);
  return inverted->target();
}

template <Scalar T>
void Route<T>::keep(Solution<T> found) {
  const bool is_measured = std::isfinite(found.findings.pairs.back().slack);
  if (is_measured || best_vectors.cols == 0) {
    best_vectors = found.vectors;
    are_best_split = inverted && inverted->is_split();
    best_transform = inverted;
  }
  if (!is_measured) {
    throw Interruption();
  }
  solution = std::move(found);
}

#define INSTANTIATE(T) template struct Route<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
