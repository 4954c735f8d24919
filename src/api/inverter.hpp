#pragma once

#include "api/pencil.hpp"

namespace eigenscape::detail {

/// (A − σM)⁻¹, which is exact for matrices whose entries differ by the share `backward_error`,
/// and whose diagonal is raised by the `nudges`, if there are any.
template <Scalar T>
struct Inverse {
  MapPointer<T> map;
  double backward_error = 0;
  double clearance = 0;  ///< How far below the shift that was asked for its own lies.
  std::vector<double> nudges = {};
};

/// What it costs to factorise and then to find a few pairs, in the units of `Hints::cost`.
/// Infinite if the factors would take too much of the memory.
template <class W>
double cost_of_factors(const Elimination& plan, bool pivots);

/// Pauses an iteration once it has cost as much as factors would, or half its budget. Their cost is
/// only asked for once the iteration has proved slow, as finding an order takes time too.
void pause_for_factors(Budget& budget, double pass_cost, std::function<double()> cost);

/// Makes inverses of a pencil at any shifts, with one elimination order.
template <Scalar T>
class Inverter {
 public:
  Inverter(Pencil<T>& pencil, const Task<T>& task, Budget& budget)
      : pencil_(pencil), task_(task), budget_(budget) {}

  /// As `cost_of_factors`; infinite too for an operator.
  double cost();
  /// Nothing unless the shift lies at or below the whole spectrum.
  std::optional<Inverse<T>> below_spectrum(double shift);
  /// The user's inverse, factors or inner iterations: the first that can be had.
  Inverse<T> at(double shift);
  /// Single-precision factors are nudged in proportion to each row, so a stiff row can push an
  /// eigenvalue past those found, all within `reach` of the shift. If this inverse could have done
  /// that, the result is true, and later ones cannot.
  bool limit_nudges(const Inverse<T>& inverse, double reach);

 private:
  const Elimination& plan();
  /// The given share of each row's size, or of the limit on that.
  [[nodiscard]] std::vector<double> nudges(double shift, double share) const;
  Inverse<T> from_user(const Operator<T>& inverse, double shift) const;
  /// Its map is null if they are too inexact.
  Inverse<T> from_factors(double shift);
  Inverse<T> from_pivoted_factors(double shift);
  [[nodiscard]] double backward_error(const LinearMap<T>& inverse, double shift) const;

  Pencil<T>& pencil_;
  const Task<T>& task_;
  Budget& budget_;
  Poll poll_ = [this] { budget_.check(); };
  std::optional<Elimination> plan_;
  double stiffness_limit_ = infinity;  ///< On a row's size over its mass.
};

}  // namespace eigenscape::detail
