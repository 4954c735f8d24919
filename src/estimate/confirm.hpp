// Refining a warm start, and telling a fit to noisy data from a spurious minimum, where both leave
// a misfit.
#pragma once

#include <functional>
#include <span>

#include "estimate/low_rank.hpp"
#include "refine/refinement.hpp"

namespace eigenscape::detail {

/// With fewer measurements for each unknown, spurious minima are common.
inline constexpr double ample_data = 4;

/// A local method: it moves the factors to a minimum.
template <Scalar T>
using LocalMethod = std::function<Refinement(Matrix<T>&)>;

/// What `refine_and_confirm` knows of a model.
template <Scalar T, Scalar Datum = T>
struct FactorModel {
  Stacking stacking;
  /// What `descend` fits. They are shuffled for some of its calls, and then put back.
  std::span<Datum> data;
  double numbers = 0;  ///< How many real numbers the data hold.
  double unknowns = 0;
  LocalMethod<T> descend;
  LocalMethod<T> shortcut = {};  ///< Tried first, and kept only if it fits exactly.
  LocalMethod<T> polish = {};    ///< Applied last to a confirmed fit, under the noise's own loss.
  bool is_determined = true;     ///< False if the design is known to miss part of the answer.
};

/// Descends from X, which becomes the best point found. A fit that leaves a misfit is rejected
/// unless other starts return to it and it beats shuffled data. With `options.certify`, an exact
/// fit counts as determined only if a random start finds no other.
template <Scalar T, Scalar Datum>
Refinement refine_and_confirm(Matrix<T>& X, const FactorModel<T, Datum>& model,
                              const FitOptions& options);

}  // namespace eigenscape::detail
