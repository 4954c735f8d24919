// The legs for the values nearest to a shift.
#include "api/route.hpp"
#include "transforms/mass.hpp"

namespace eigenscape::detail {
namespace {

/// A shift this many times further out than the spectrum seems to reach is taken to lie outside.
constexpr double far_shift = 2;
/// Ritz values within so many roundoffs of the norm cannot be told from the shift.
constexpr double roundoffs_from_shift = 1000;

/// Near a shift outside the spectrum lies one of its ends. That needs no inverse, which may be
/// dear, and whose values lose their digits if the shift is far away.
template <class T>
std::optional<typename Route<T>::Outside> side_of_shift(Route<T>& route) {
  const Pencil<T>& pencil = route.pencil;
  const double shift = route.shift();
  if (route.request.inverse || pencil.lacks_root() || pencil.has_singular_mass() ||
      route.size() < 2) {
    return std::nullopt;
  }
  // A shift just above the lowest values is usual, and an end that turns out to pass it is wasted.
  // A limit on the products may be meant for solves.
  if (shift <= 0 && !route.request.max_products && !route.request.may_iterate && route.foresee() &&
      route.low_end->lowest_seen >= -roundoffs_from_shift * epsilon<T> * route.low_end->norm) {
    return {{1, 0}};
  }
  const bool is_dear = (route.size() > Pencil<T>::worth_storing || pencil.space().team) &&
                       (!pencil.has_entries() || route.request.may_iterate);
  if (!is_dear && shift == 0) {
    return std::nullopt;
  }
  route.forward = forward_transform(pencil);
  const Measured<T>& B = route.forward->unranked();
  if (!is_dear && std::abs(shift) * B.scale <= far_shift * B.norm) {
    return std::nullopt;
  }
  if (!route.budget.affords(sample_steps)) {
    throw Interruption();
  }
  const std::vector<double> sample = sample_spectrum(B, route.request.seed, route.budget);
  const double radius = radius_of(sample);
  const double rounding = roundoffs_from_shift * epsilon<T> * radius;
  if (std::abs(shift) <= far_shift * radius && !(is_dear && sample.front() >= shift - rounding)) {
    return std::nullopt;
  }
  return {{shift > far_shift * radius ? -1.0 : 1.0, rounding}};
}

}  // namespace

template <Scalar T>
Leg<T> near_shift(Route<T>& route) {
  if (!std::isfinite(route.shift())) {
    refuse("near is out of all proportion to the matrix. Choose a shift within its spectrum.");
  }
  route.outside = route.ranking().is_by_size() ? side_of_shift(route) : std::nullopt;
  if (!route.outside) {
    return {shift_invert<T>};
  }
  if (route.outside->side > 0) {
    return {small_end<T>};
  }
  route.keep(solve(route.aim({Which::largest}), route.strategy, route.budget));
  return {};
}

template <Scalar T>
Leg<T> shift_invert(Route<T>& route) {
  route.inverted = nullptr;
  route.has_factorised_an_end = false;
  route.past_zero = Route<T>::PastZero::forbidden;
  Inverse<T> inverse = route.inverter.at(route.shift());
  const double shift = route.shift() - inverse.clearance;
  route.keep(solve(route.aim_at_inverse(std::move(inverse), {shift, route.tol(), route.ranking()}),
                   route.strategy, route.budget, route.is_too_slow));
  return {};
}

#define INSTANTIATE(T)                   \
  template Leg<T> near_shift(Route<T>&); \
  template Leg<T> shift_invert(Route<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
