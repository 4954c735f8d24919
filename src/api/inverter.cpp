#include "api/inverter.hpp"

#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "factor/ldl.hpp"
#include "factor/pivoted.hpp"
#include "operators/affine_map.hpp"
#include "operators/function_map.hpp"
#include "solvers/minres.hpp"

namespace eigenscape::detail {
namespace {

constexpr Index passes_before_planning = 200;
constexpr double least_error = 100 * epsilon<double>;
/// Pivoting stores both triangles, and its order fills in more.
constexpr double pivoting_penalty = 6;

/// Factors are in double precision. Single-precision vectors could not be kept clear of an
/// eigenvector that they magnify 10¹⁶ times, so the matrix is moved, by far less than its rounding.
template <class T>
constexpr double nudge = std::same_as<Real<T>, float> ? 1e-9 : 0;

constexpr std::string_view without_factors =
    "Ask for an end of the spectrum without a shift, supply your own inverse, or use a "
    "preconditioner.";

/// An empty row counts as much as the least of the others.
std::vector<double> without_zeros(std::vector<double> sizes) {
  double least = infinity;
  for (const double size : sizes) {
    least = size > 0 ? std::min(least, size) : least;
  }
  std::ranges::replace(sizes, 0, std::isfinite(least) ? least : 1e-15);
  return sizes;
}

/// One step of iterative refinement.
template <class T>
MapPointer<T> refined(const MapPointer<T>& inverse, const MapPointer<T>& A) {
  const Hints hints{.cost = 2 * inverse->hints().cost + A->hints().cost};
  return function_map<T>(A->domain(), hints, [inverse, A](ConstBlock<T> X, Block<T> Y) {
    const std::vector<double> ones(X.cols, 1);
    inverse->apply(X, Y);
    const Tall<T> R = A->domain().copy_of(X);
    A->apply_fused(Y, R, {-1, 0, 1});
    inverse->apply(R, R);
    A->backend().add_scaled(Y, R, ones, ones);
  });
}

}  // namespace

template <class W>
double cost_of_factors(const Elimination& plan, bool pivots) {
  const double penalty = pivots ? pivoting_penalty : 1;
  if (2 * penalty * bytes_to_factorise<W>(plan) > installed_bytes()) {
    return infinity;
  }
  return penalty * (penalty * plan.multiplications() / 2 + 200 * plan.entries());
}

void pause_for_factors(Budget& budget, double pass_cost, std::function<double()> cost) {
  budget.pause_when([&budget, pass_cost, cost = std::move(cost), first = budget.passes()] {
    const Index passes = budget.passes() - first;
    try {
      return passes >= passes_before_planning && std::isfinite(cost()) &&
             (2 * pass_cost * static_cast<double>(passes) >= cost() ||
              2 * budget.products() >= budget.max_products());
    } catch (const Interruption&) {
      return false;  // The run has ended, and may close as usual.
    }
  });
}

template <Scalar T>
const Elimination& Inverter<T>::plan() {
  return plan_ ? *plan_ : plan_.emplace(pencil_.shifted_entries(0), poll_);
}

template <Scalar T>
std::vector<double> Inverter<T>::nudges(double shift, double share) const {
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
    // The lower end keeps a nudge above the rounding of the factors.
    sizes[i] = share * std::clamp(stiffness_limit_ * masses[i], 1e-5 * size, size);
  }
  return sizes;
}

template <Scalar T>
bool Inverter<T>::limit_nudges(const Inverse<T>& inverse, double reach) {
  if (nudge<T> == 0 || inverse.nudges.empty()) {
    return false;
  }
  std::vector<double> moves = without_zeros(pencil_.mass_row_sizes());
  std::ranges::transform(inverse.nudges, moves, moves.begin(), std::divides{});
  // Every bound allows for twice the least move, and for the rounding floor.
  const auto [least, most] = std::ranges::minmax(moves);
  if (most <= 2 * least + 100 * epsilon<T> * reach) {
    return false;
  }
  stiffness_limit_ = 100 * reach;
  return true;
}

template <Scalar T>
double Inverter<T>::cost() {
  return pencil_.has_entries() ? cost_of_factors<Wide<T>>(plan(), false) : infinity;
}

template <Scalar T>
std::optional<Inverse<T>> Inverter<T>::below_spectrum(double shift) {
  budget_.check();
  const std::vector<double> raised = nudges(shift, nudge<T>);
  const auto factors =
      factorise(pencil_.shifted_entries(shift, raised), plan(), {true, poll_}).factors;
  if (!factors) {
    return std::nullopt;
  }
  return Inverse<T>{factor_map(pencil_.plain_space(), factors, Action::solve), least_error, 0,
                    raised};
}

template <Scalar T>
Inverse<T> Inverter<T>::at(double shift) {
  if (task_.inverse) {
    return from_user(*task_.inverse, shift);
  }
  if (pencil_.space().size <= Pencil<T>::worth_storing) {
    pencil_.store();
  }
  if (pencil_.has_entries() && !(task_.may_iterate && std::isinf(cost()))) {
    const Inverse<T> inverse = from_factors(shift);
    return inverse.map ? inverse : from_pivoted_factors(shift);
  }
  // On a singular system MINRES would return a solution without the very vector that is wanted.
  const double clearance = 30 * epsilon<T> * (1 + std::abs(shift));
  const double tol = 1e-3 * Request(task_).tolerance<T>();
  return {iterative_inverse(pencil_.shifted(shift - clearance), tol, budget_), 100 * epsilon<T>,
          clearance};
}

template <Scalar T>
Inverse<T> Inverter<T>::from_user(const Operator<T>& inverse, double shift) const {
  const MapPointer<T> map = affine(1 / pencil_.matrix_scale(), inverse.map());
  if (!pencil_.has_matrix()) {
    return {map, 0};
  }
  const double error = backward_error(*map, shift);
  const double tol = std::max(Request(task_).tolerance<T>(), 1e4 * epsilon<T>);
  if (!(error < std::min(100 * tol, 1e-3))) {
    refuse("inverse does not solve systems with A - near * ", pencil_.has_mass() ? "mass" : "I",
           ": its relative error is ", digits(error, 2),
           ". Check its shift, raise tol, or pass a rough inverse as the preconditioner.");
  }
  return {map, least_error + 10 * error};
}

template <Scalar T>
Inverse<T> Inverter<T>::from_factors(double shift) {
  budget_.check();
  require_memory(bytes_to_factorise<Wide<T>>(plan()), "factorising the shifted matrix",
                 without_factors);
  const std::vector<double> raised = nudges(shift, nudge<T>);
  const Ldl<Wide<T>> ldl =
      factorise(pencil_.shifted_entries(shift, raised), plan(), {false, poll_});
  const MapPointer<T> plain = factor_map(pencil_.plain_space(), ldl.factors, Action::solve);
  if (!ldl.negative_row) {
    return {plain, least_error, 0, raised};
  }
  // Without pivoting an indefinite matrix usually loses a few digits, and sometimes all.
  if (ldl.singular_row) {
    return {};
  }
  for (const MapPointer<T>& map : {plain, refined(plain, pencil_.shifted(shift))}) {
    if (const double error = backward_error(*map, shift); error <= 30 * epsilon<T>) {
      return {map, least_error + 10 * error, 0, raised};
    }
  }
  return {};
}

template <Scalar T>
Inverse<T> Inverter<T>::from_pivoted_factors(double shift) {
  const bool is_dense = pencil_.shifted_entries(shift).is_dense;
  require_memory((is_dense ? 3 : pivoting_penalty) * bytes_to_factorise<Wide<T>>(plan()),
                 "factorising the shifted matrix with pivoting", without_factors);
  for (double move = std::max(nudge<T>, 4 * epsilon<double>); move < 1e-7; move *= 10) {
    const std::vector<double> raised = nudges(shift, move);
    if (const auto factors = pivoted_ldl(pencil_.shifted_entries(shift, raised), plan(), poll_)) {
      const MapPointer<T> map = factor_map(pencil_.plain_space(), factors, Action::solve);
      return {map, least_error + 10 * backward_error(*map, shift), 0, raised};
    }
  }
  refuse(
      "the shifted matrix is singular at every shift near this one. Check that no vector is in "
      "the null spaces of both matrices.");
}

template <Scalar T>
double Inverter<T>::backward_error(const LinearMap<T>& inverse, double shift) const {
  const Space<T>& space = pencil_.plain_space();
  RandomColumns random{task_.seed, Stream::input_check};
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

template double cost_of_factors<double>(const Elimination&, bool);
template double cost_of_factors<std::complex<double>>(const Elimination&, bool);
#define INSTANTIATE(T) template class Inverter<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
