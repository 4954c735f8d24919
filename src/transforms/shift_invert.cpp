#include "transforms/shift_invert.hpp"

#include "solvers/orthonormalise.hpp"
#include "solvers/ritz_pairs.hpp"
#include "solvers/spectrum.hpp"
#include "transforms/allowance.hpp"
#include "transforms/mass.hpp"

namespace eigenscape::detail {
namespace {

/// Between the halves of the factors, a residual grows about this much on the way back. In the
/// inner product of M, angles are at most √2 times as large, which the other factor covers.
constexpr double split_residual_growth = 4;
constexpr double split_angle_growth = 2;

}  // namespace

template <Scalar T>
ShiftInvert<T>::ShiftInvert(const Pencil<T>& pencil, Inverse<T> inverse, const Aim& aim)
    : PencilTransform<T>(pencil),
      inverse_(std::move(inverse)),
      aim_(aim),
      B_(measure(is_split_ ? between_halves() : pencil.around(inverse_.map), pencil.setting().seed,
                 pencil.budget())) {
  const std::vector<double>& raised = inverse_.perturbations;
  const double backward_error = inverse_.backward_error * (1 + std::abs(aim.shift)) +
                                2 * (raised.empty() ? 0 : std::ranges::max(raised));
  const Demand demand{is_split_ ? aim.tol / split_residual_growth : aim.tol,
                      pencil.setting().demand.takes_noisy_products};
  this->set_target(B_, aim.shift, aim.ranking, for_inverse<T>(demand, backward_error));
  this->target_.method = "shift_invert";
  this->target_.is_positive = aim.is_below_spectrum;
}

template <Scalar T>
MapPointer<T> ShiftInvert<T>::between_halves() const {
  const Space<T>& space = pencil_.space();
  const MapPointer<T> lower = factor_map(space, inverse_.definite, Action::solve_root);
  const MapPointer<T> upper = factor_map(space, inverse_.definite, Action::solve_root_adjoint);
  const MapPointer<T> M = pencil_.mass();
  Hints hints = inverse_.map->hints();
  hints.cost += M->hints().cost;
  return function_map<T>(space, hints, [=](ConstBlock<T> X, Block<T> Y) {
    M->apply(upper->apply_to(X), Y);
    lower->apply(Y, Y);
  });
}

template <Scalar T>
Tall<T> ShiftInvert<T>::from_working(ConstBlock<T> Y) const {
  if (!is_split_) {
    return pencil_.from_working(Y);
  }
  Tall<T> X =
      factor_map(pencil_.space(), inverse_.definite, Action::solve_root_adjoint)->apply_to(Y);
  RandomColumns random = pencil_.random();
  make_orthonormal<T>(pencil_.weighted_space(), X, random);
  return X;
}

template <Scalar T>
Solution<T> ShiftInvert<T>::back(Solution<T> solution) const {
  solution.vectors = is_split_ ? from_working(solution.vectors) : vectors_of(solution);
  if (Tall<T>& escapes = solution.findings.judgement.escapes;
      pencil_.has_mass() && escapes.cols > 0) {
    escapes = from_working(escapes);
  }
  for (Finding& pair : solution.findings.pairs) {
    pair.residual *= is_split_ ? split_angle_growth : 1;
  }
  if (pencil_.has_matrix()) {
    allow_for_factors(pencil_, inverse_, solution);
  }
  if (pencil_.budget().has_left(2 * sample_steps)) {
    solution.has_true_zeros = shows_null_space(solution.findings);
  }
  return in_users_units(pencil_, std::move(solution));
}

/// One more solve turns the inverse's small residuals into small ones for the matrix itself, and
/// clears out what a singular mass matrix cannot see.
template <Scalar T>
Tall<T> ShiftInvert<T>::vectors_of(const Solution<T>& solution) const {
  const Space<T>& space = pencil_.space();
  RandomColumns random = pencil_.random();
  if (is_given(aim_.answer) && pencil_.has_singular_mass()) {
    // The working vectors have lost the unknowns without mass.
    Tall<T> X = pencil_.plain_space().upload(aim_.answer);
    make_orthonormal<T>(pencil_.weighted_space(), X, random);
    space.backend->assign_product(X, X, space.inner(pencil_.to_working(X), solution.vectors));
    return X;
  }
  const bool are_dominant = (aim_.is_below_spectrum || aim_.ranking.is_by_size()) &&
                            solution.has_converged() && !pencil_.budget().has_ended();
  if (is_given(aim_.answer) || !(pencil_.has_singular_mass() || are_dominant)) {
    return pencil_.has_mass() ? pencil_.from_working(solution.vectors) : solution.vectors;
  }
  // The solve would magnify the errors of excluded vectors, which may lie far from the shift.
  const Index aside = solution.unwanted.cols;
  Tall<T> X = space.side_by_side(solution.unwanted, solution.vectors);
  const MapPointer<T> lift = pencil_.has_mass() ? pencil_.lift() : nullptr;
  for_each_chunk({0, X.cols}, widest_group, [&](Range part) {
    const Block<T> Y = X.columns(part.first, part.size());
    inverse_.map->apply(lift ? lift->apply_to(Y) : space.copy_of(Y), Y);
  });
  space.backend->upload(X.columns(0, pencil_.excluded().cols), pencil_.setting().excluded);
  make_orthonormal<T>(pencil_.weighted_space(), X, random);
  return aside == 0 ? X : pencil_.plain_space().copy_of(X.columns(aside, solution.vectors.cols));
}

/// Whether the values all lie within their errors of zero, and far from the next. A short run on
/// the inverse resolves what lies near its shift.
template <Scalar T>
bool ShiftInvert<T>::shows_null_space(const Findings<T>& found) const {
  // Single-precision entries are rounded by far more than their factors.
  constexpr double errors_from_zero = std::same_as<T, Wide<T>> ? 1 : 100;
  // Nearer values are further copies of zero, and a few Ritz values may be on their way there.
  constexpr double narrow_gap = 10;
  constexpr Index most_on_their_way = 2;
  const auto sample = [&](const Measured<T>& A) {
    return sample_spectrum(A, pencil_.setting().seed, pencil_.budget());
  };
  double error = 0;
  for (const Finding& pair : found.pairs) {
    const double own =
        found.value_map.error(pair.value, pair.slack) + pair.rounding / pencil_.unit();
    const double size = std::abs(found.value_map.eigenvalue(pair.value));
    if (size > errors_from_zero * own) {
      return false;
    }
    error = std::max({error, own, size});
  }
  // Stiff links can blur the whole spectrum but their own values.
  if (pencil_.has_matrix() && !pencil_.has_singular_mass() && !pencil_.lacks_root() &&
      wide_gap * error > bulk_of(sample(rough_forward(pencil_)))) {
    return false;
  }
  const auto is_in_gap = [&](double value) {
    const double size = std::abs(aim_.shift + 1 / value);
    return size > narrow_gap * error && size < wide_gap * error;
  };
  return std::ranges::count_if(sample(B_), is_in_gap) <= most_on_their_way;
}

#define INSTANTIATE(T) template class ShiftInvert<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
