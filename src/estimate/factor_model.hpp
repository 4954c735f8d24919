#pragma once

#include <functional>
#include <memory>
#include <span>

#include "estimate/low_rank.hpp"
#include "estimate/tangent.hpp"
#include "refine/refinement.hpp"

namespace eigenscape::detail {

/// With fewer measurements for each unknown, spurious minima are common.
inline constexpr double ample_data = 4;

/// A local method: it moves the factors, of any rank, to a minimum.
template <Scalar T>
using LocalMethod = std::function<Refinement(Matrix<T>&)>;

/// What `climb` and `refine_and_confirm` know of a model.
template <Scalar T, Scalar Datum = T>
struct FactorModel {
  Stacking stacking;
  /// What the methods fit, with NaN for what is missing. They are shuffled for some calls, and then
  /// put back.
  std::span<Datum> data;
  double numbers = 0;                ///< How many real numbers the data hold.
  LocalMethod<T> descend;            ///< From a rough start.
  LocalMethod<T> settle = descend;   ///< From a point near a minimum.
  LocalMethod<T> roughly = descend;  ///< The same, cut short.
  LocalMethod<T> restart = descend;  ///< From the starts after the first.
  std::function<std::unique_ptr<Tangent>(const Matrix<T>&)> tangent = {};
  LocalMethod<T> polish = {};  ///< Applied last to a confirmed fit, under the noise's own loss.
  /// The measurements for each unknown, below which wrong minima pass every other test.
  double fewest_to_confirm = 1.75;
  bool is_determined = true;     ///< False if the design is known to miss part of the answer.
  bool may_start_exact = false;  ///< So `settle` is tried first, as `descend` may lose the start.
  bool is_rank_known = false;    ///< The model itself fixes it, so a higher one must not help.

  [[nodiscard]] double unknowns(Index rank) const {
    return unknowns_of_rank<T>(rank, stacking.rows, stacking.cols, stacking.is_semidefinite);
  }
  [[nodiscard]] bool is_scarce(Index rank) const { return numbers < ample_data * unknowns(rank); }
};

}  // namespace eigenscape::detail

#define EIGENSCAPE_FOR_EACH_MODEL(INSTANTIATE)          \
  INSTANTIATE(float, float)                             \
  INSTANTIATE(double, double)                           \
  INSTANTIATE(std::complex<float>, float)               \
  INSTANTIATE(std::complex<double>, double)             \
  INSTANTIATE(std::complex<float>, std::complex<float>) \
  INSTANTIATE(std::complex<double>, std::complex<double>)
