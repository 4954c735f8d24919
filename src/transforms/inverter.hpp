#pragma once

#include "transforms/pencil.hpp"

namespace eigenscape::detail {

/// (A − σM)⁻¹, which is exact for matrices whose entries differ by the share `backward_error`,
/// and whose diagonal is raised by the `perturbations`, if there are any.
template <Scalar T>
struct Inverse {
  MapPointer<T> map;
  double backward_error = 0;
  double clearance = 0;  ///< How far below the shift that was asked for its own lies.
  std::vector<double> perturbations = {};
  std::shared_ptr<const Factors<Wide<T>>> definite = {};  ///< Its factors, if they have a root.
};

/// Whether factors of this size leave enough memory to be chosen over an iteration.
bool factors_fit(double bytes);

/// What finding k pairs costs once there are factors, in the units of `Hints::cost`.
double cost_of_pairs(const Fill& fill, Index k);

/// The pencil's best plan. @throws InvalidArgument with this remedy if its factors would not fit.
template <Scalar T>
const Elimination& affordable_plan(Pencil<T>& pencil, std::string_view remedy);

/// Makes inverses of a pencil at any shifts, with one elimination order.
template <Scalar T>
class Inverter {
 public:
  /// `given` is the user's own inverse, or null. With `may_iterate`, factors that would not fit in
  /// the memory give way to inner iterations, and are not refused.
  Inverter(Pencil<T>& pencil, MapPointer<T> given, bool may_iterate)
      : pencil_(pencil), given_(std::move(given)), may_iterate_(may_iterate) {}

  /// Of the factors and the pairs. Infinite for an operator, or if they would not fit. No better
  /// order is sought unless it might bring that down to `at_most`.
  double cost(double at_most = infinity);
  /// What that is at least, with the plan's own cost, and without making the plan.
  [[nodiscard]] double least_cost() const;
  /// Nothing unless A − σM is semidefinite, so that the shift lies at or below the whole spectrum.
  std::optional<Inverse<T>> below_spectrum(double shift);
  /// The user's inverse, factors or inner iterations: the first that can be had.
  Inverse<T> at(double shift);
  /// Single-precision factors are perturbed in proportion to each row, so a stiff row can push an
  /// eigenvalue past those found, all within `reach` of the shift. If this inverse could have done
  /// that, the result is true, and later ones cannot.
  bool limit_perturbations(const Inverse<T>& inverse, double reach);

 private:
  /// The given share of each row's size, or of the limit on that.
  [[nodiscard]] std::vector<double> perturbations(double shift, double share) const;
  Inverse<T> from_user(double shift) const;
  Inverse<T> from_pivoted_factors(double shift);
  [[nodiscard]] double backward_error(const LinearMap<T>& inverse, double shift) const;

  Pencil<T>& pencil_;
  MapPointer<T> given_;
  bool may_iterate_;
  Budget& budget_ = pencil_.budget();
  Poll poll_ = budget_.as_poll();
  double stiffness_limit_ = infinity;  ///< On a row's size over its mass.
};

}  // namespace eigenscape::detail
