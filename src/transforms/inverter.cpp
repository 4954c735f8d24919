#include "transforms/inverter.hpp"

#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "factor/ldl.hpp"
#include "operators/affine_map.hpp"
#include "operators/function_map.hpp"
#include "solvers/minres.hpp"

namespace eigenscape::detail {
namespace {

constexpr double least_error = rounding_floor<double>;
/// One random system shows a backward error that others may exceed by this much.
constexpr double error_over_sample = 10;
/// MINRES stays so many roundoffs from the shift, so that its system is not singular.
constexpr double usual_roundoffs = 30;
/// The user's inverse may err by this many times the tolerance, or what careful solves reach, so
/// long as that cannot be a wrong shift.
constexpr double error_over_tol = 100;
constexpr double roundoffs_of_solves = 1e4;
constexpr double greatest_error = 1e-3;
/// The passes of an inverse, with the certificate and the way back, and the sweeps over a vector
/// that each takes for each pair.
constexpr double least_passes = 30;
constexpr double inverse_passes_per_pair = 0.7;
constexpr double inverse_sweeps_per_pair = 10;
constexpr double least_sweeps = 150;

/// Factors are in double precision. Single-precision vectors could not be kept clear of an
/// eigenvector that they magnify 10¹⁶ times, so the matrix is moved, by far less than its rounding.
template <class T>
constexpr double perturbation = std::same_as<Real<T>, float> ? 1e-9 : 0;
/// A row counts as at least this share of its size, which keeps that move above the factors'
/// rounding.
constexpr double least_row_share = 1e-5;
/// Rows count as no stiffer than this many times the values found, once a move has proved too
/// large.
constexpr double stiffness_over_reach = 100;
/// Pivoted factors that are singular are moved tenfold further each time, from a few roundoffs to
/// where the usual tolerance would notice.
constexpr double first_move = 4 * epsilon<double>;
constexpr double move_growth = 10;
constexpr double last_move = 1e-7;
/// The size of the rows of a zero matrix: any that is lost beside a norm of one.
constexpr double size_of_nothing = 1e-15;

constexpr std::string_view without_factors =
    "Ask for an end of the spectrum without a shift, supply your own inverse, or use a "
    "preconditioner.";

/// An empty row counts as much as the least of the others.
std::vector<double> without_zeros(std::vector<double> sizes) {
  const double least = least_positive(sizes);
  std::ranges::replace(sizes, 0, std::isfinite(least) ? least : size_of_nothing);
  return sizes;
}

}  // namespace

bool factors_fit(double bytes) { return 2 * bytes <= installed_bytes(); }

double cost_of_pairs(const Fill& fill, Index k) {
  const auto pairs = static_cast<double>(k);
  return (least_passes + inverse_passes_per_pair * pairs) *
         (fill.cost_of_solve() + (least_sweeps + inverse_sweeps_per_pair * pairs) * fill.rows);
}

template <Scalar T>
const Elimination& affordable_plan(Pencil<T>& pencil, std::string_view remedy) {
  const Elimination& plan = pencil.plan().improve(pencil.budget().as_poll());
  require_memory(bytes_to_factorise<Wide<T>>(plan), "factorising the shifted matrix", remedy);
  make_room_for(bytes_to_factorise<Wide<T>>(plan));
  return plan;
}

template <Scalar T>
std::vector<double> Inverter<T>::perturbations(double shift, double share) const {
  if (share == 0) {
    return {};
  }
  // An unknown in tiny units has a diagonal far below its row's other entries.
  std::vector<double> sizes = pencil_.balanced_row_sizes();
  std::ranges::transform(sizes, pencil_.matrix_row_sizes(), sizes.begin(), std::ranges::min);
  sizes = without_zeros(std::move(sizes));
  const std::vector<double> masses = without_zeros(pencil_.mass_row_sizes());
  for (Index i = 0; i < std::ssize(sizes); ++i) {
    const double size = sizes[i] + (pencil_.has_mass() ? 0 : std::abs(shift));
    sizes[i] = share * std::clamp(stiffness_limit_ * masses[i], least_row_share * size, size);
  }
  return sizes;
}

template <Scalar T>
bool Inverter<T>::limit_perturbations(const Inverse<T>& inverse, double reach) {
  if (perturbation<T> == 0 || inverse.perturbations.empty()) {
    return false;
  }
  std::vector<double> moves = without_zeros(pencil_.mass_row_sizes());
  std::ranges::transform(inverse.perturbations, moves, moves.begin(), std::divides{});
  // Every bound allows for twice the least move, and for the rounding floor.
  const auto [least, most] = std::ranges::minmax(moves);
  if (most <= 2 * least + rounding_floor<T> * reach) {
    return false;
  }
  stiffness_limit_ = stiffness_over_reach * reach;
  return true;
}

template <Scalar T>
double Inverter<T>::cost(double at_most) {
  if (!pencil_.has_entries()) {
    return infinity;
  }
  Elimination& plan = pencil_.plan();
  if (plan.least_cost() <= at_most) {
    plan.improve(poll_);
  }
  return factors_fit(bytes_to_factorise<Wide<T>>(plan))
             ? plan.fill().cost() + cost_of_pairs(plan.fill(), pencil_.setting().k)
             : infinity;
}

template <Scalar T>
double Inverter<T>::least_cost() const {
  // Only a tree makes no fill, and it is seldom quick to iterate on.
  constexpr double least_fill = 3;
  constexpr double pass_per_entry = 3;
  const auto rows = static_cast<double>(pencil_.space().size);
  const double entries = cost_on_host(*pencil_.shifted(0)) / pass_per_entry;
  const Fill least{rows, least_fill * entries};
  return pencil_.shifted_entries(0).is_dense ? 0
                                             : cost_of_planning(rows, entries) + least.cost() +
                                                   cost_of_pairs(least, pencil_.setting().k);
}

template <Scalar T>
std::optional<Inverse<T>> Inverter<T>::below_spectrum(double shift) {
  budget_.check();
  // Far enough down, a multiplier's negative pivot would pass for rounding.
  if (pencil_.has_constraints()) {
    return std::nullopt;
  }
  const std::vector<double> raised = perturbations(shift, perturbation<T>);
  const auto factors = definite_ldl(pencil_.shifted_entries(shift, raised),
                                    affordable_plan(pencil_, without_factors), poll_);
  if (!factors) {
    return std::nullopt;
  }
  return Inverse<T>{factor_map(pencil_.plain_space(), factors, Action::solve), least_error, 0,
                    raised, factors};
}

template <Scalar T>
Inverse<T> Inverter<T>::at(double shift) {
  if (given_) {
    return from_user(shift);
  }
  if (pencil_.space().size <= Pencil<T>::worth_storing) {
    pencil_.store();
  }
  if (pencil_.has_entries() && !(may_iterate_ && std::isinf(cost()))) {
    // Definite factors need no move off a singular matrix, and so keep its smallest values' digits.
    const std::optional<Inverse<T>> definite = shift <= 0 ? below_spectrum(shift) : std::nullopt;
    return definite ? *definite : from_pivoted_factors(shift);
  }
  // On a singular system MINRES would return a solution without the very vector that is wanted.
  const double clearance = usual_roundoffs * epsilon<T> * (1 + std::abs(shift));
  const double tol = inner_share * pencil_.setting().demand.tol;
  return {iterative_inverse(pencil_.shifted(shift - clearance), tol, budget_), rounding_floor<T>,
          clearance};
}

template <Scalar T>
Inverse<T> Inverter<T>::from_user(double shift) const {
  const MapPointer<T> map = affine(1 / pencil_.matrix_scale(), given_);
  if (!pencil_.has_matrix()) {
    return {map, 0};
  }
  const double error = backward_error(*map, shift);
  const double tol = std::max(pencil_.setting().demand.tol, roundoffs_of_solves * epsilon<T>);
  if (!(error < std::min(error_over_tol * tol, greatest_error))) {
    refuse("inverse does not solve systems with A - near * ", pencil_.has_mass() ? "mass" : "I",
           ": its relative error is ", digits(error, 2),
           ". Check its shift, raise tol, or pass a rough inverse as the preconditioner.");
  }
  return {map, least_error + error_over_sample * error};
}

template <Scalar T>
Inverse<T> Inverter<T>::from_pivoted_factors(double shift) {
  budget_.check();
  const Elimination& plan = affordable_plan(pencil_, without_factors);
  for (double move = std::max(perturbation<T>, first_move); move < last_move; move *= move_growth) {
    const std::vector<double> raised = perturbations(shift, move);
    if (const auto factors = pivoted_ldl(pencil_.shifted_entries(shift, raised), plan, poll_)) {
      const MapPointer<T> map = factor_map(pencil_.plain_space(), factors, Action::solve);
      return {map, least_error + error_over_sample * backward_error(*map, shift), 0, raised};
    }
  }
  refuse(
      "the shifted matrix is singular at every shift near this one. Check that no vector is in "
      "the null spaces of both matrices.");
}

template <Scalar T>
double Inverter<T>::backward_error(const LinearMap<T>& inverse, double shift) const {
  const Space<T>& space = pencil_.plain_space();
  RandomColumns random = pencil_.random();
  // The right-hand side has a modest solution. A random one's may be huge, and hide any error.
  const Tall<T> x = space.allocate(1);
  space.fill_random(x, random);
  const MapPointer<T> A = pencil_.shifted(shift);
  const Tall<T> b = A->apply_to(x);
  const double size = space.norms(b)[0] + std::abs(shift) * space.norms(x)[0];
  A->apply_fused(inverse.apply_to(b), b, {-1, 0, 1});
  const double error = space.norms(b)[0];
  return error == 0 ? 0 : std::isfinite(error) ? error / size : infinity;
}

#define INSTANTIATE(T)        \
  template class Inverter<T>; \
  template const Elimination& affordable_plan(Pencil<T>&, std::string_view);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
