#pragma once

#include "api/forecast.hpp"
#include "api/request.hpp"
#include "driver/solve.hpp"
#include "transforms/forward.hpp"
#include "transforms/shift_invert.hpp"

namespace eigenscape::detail {

/// Chooses the transforms of one eigenproblem. A route is a series of legs: each hands a transform
/// to the driver, looks at the solution, and names the next leg. Until the way back, everything is
/// in the units of the scaled pencil.
template <Scalar T>
struct Route {
  struct Leg {
    Leg (*run)(Route&) = nullptr;  ///< Null at the end of the route.
  };

  Route(Pencil<T>& matrices, const Request<T>& asked, Budget& run);

  /// Runs the legs, and leaves the last one's solution.
  void follow();
  /// That solution in the user's terms.
  Solution<T> way_back();

  /// The forward transform's target, which becomes the latest.
  const Target<T>& aim(Ranking ranking, bool may_deflate = true);
  /// The same for a shift and its inverse.
  const Target<T>& aim_at_inverse(Inverse<T> inverse, typename ShiftInvert<T>::Aim wanted);
  /// Takes a solution of the latest target. @throws Interruption if it has no measured pairs.
  void keep(Solution<T> found);

  /// Of the forward transform. Nothing where it could not tell iterating from factorising.
  const std::optional<LowEnd>& foresee();

  [[nodiscard]] Index size() const { return pencil.space().size; }
  [[nodiscard]] double tol() const { return pencil.setting().demand.tol; }
  [[nodiscard]] double shift() const { return request.near.value_or(0) / pencil.unit(); }
  /// Of the scaled pencil's values or, with a shift, of its inverse's.
  [[nodiscard]] Ranking ranking() const {
    return {request.which,
            request.near ? request.gain / pencil.unit() : request.gain * pencil.unit(),
            request.offset};
  }
  [[nodiscard]] bool seeks_digits() const { return request.conventions.seeks_digits; }

  Pencil<T>& pencil;
  const Request<T>& request;
  Budget& budget;
  Inverter<T> inverter;
  Strategy<T> strategy;
  Leg first;
  Budget::Criterion is_too_slow;  ///< For `shift_invert`.
  std::shared_ptr<Forward<T>> forward;
  std::optional<LowEnd> low_end;
  std::shared_ptr<const ShiftInvert<T>> inverted;  ///< Set if the latest run was on an inverse.
  Solution<T> solution;
  Tall<T> best_vectors;  ///< Of the latest run that had any.
  /// They are between the halves of factors, which alone know their way back.
  bool are_best_split = false;
  std::weak_ptr<const ShiftInvert<T>> best_transform;
  bool has_factorised_an_end = false;
  /// A shift just below zero spares a null space its own stages, but may cost tiny values digits.
  enum class PastZero { allowed, used, forbidden } past_zero = PastZero::allowed;

  /// Set while an end of the spectrum stands in for a shift that seems to lie beyond it.
  struct Outside {
    double side;      ///< 1 below the spectrum, and −1 above.
    double rounding;  ///< The most by which the end may pass the shift.
  };
  std::optional<Outside> outside;
};

template <Scalar T>
using Leg = typename Route<T>::Leg;

// The legs. Those of an end need `forward` to be set, unless the root is deferred.

/// Iterates for the largest values.
template <Scalar T>
Leg<T> large_end(Route<T>& route);
/// Iterates for the smallest values, and goes on to factors if that is slow or leaves too few
/// digits.
template <Scalar T>
Leg<T> small_end(Route<T>& route);
/// A singular mass matrix needs factors from the start.
template <Scalar T>
Leg<T> small_end_of_singular_mass(Route<T>& route);
/// Goes to an end of the spectrum if the shift lies beyond it, and else to `shift_invert`.
template <Scalar T>
Leg<T> near_shift(Route<T>& route);
template <Scalar T>
Leg<T> shift_invert(Route<T>& route);

}  // namespace eigenscape::detail
