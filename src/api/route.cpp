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

/// Whether the end that has stood in for a shift has turned out to reach past it.
template <class T>
bool shift_lies_inside(Route<T>& route) {
  const auto outside = std::exchange(route.outside, std::nullopt);
  return outside && !route.budget.has_ended() &&
         outside->side * (route.solution.eigenvalue(0) - route.shift()) < -outside->rounding;
}

}  // namespace

template <Scalar T>
Route<T>::Route(Pencil<T>& matrices, const Request<T>& asked, Budget& run)
    : pencil(matrices),
      request(asked),
      budget(run),
      inverter(pencil, request.inverse ? request.inverse->map() : nullptr, request.may_iterate),
      strategy(strategy_of<T>(request, request.conventions, size(), request.k, budget)) {
  strategy.method = request.preconditioner ? Method::lobpcg : request.method;
  if (request.preconditioner) {
    strategy.preconditioner = pencil.around(request.preconditioner->map());
  }
  if (is_given(request.start)) {
    strategy.start = pencil.to_working(pencil.plain_space().upload(request.start));
  }
}

template <Scalar T>
void Route<T>::follow() {
  for (Leg leg{first_leg<T>}; leg.run != nullptr;) {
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
  best_vectors = is_measured || best_vectors.cols == 0 ? found.vectors : best_vectors;
  if (!is_measured) {
    throw Interruption();
  }
  solution = std::move(found);
}

#define INSTANTIATE(T) template struct Route<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
