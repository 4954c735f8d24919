// Telling a fit to noisy data from a spurious minimum, where both leave a misfit.
#pragma once

#include <functional>

#include "eigenscape/matrix.hpp"
#include "refine/refinement.hpp"

namespace eigenscape::detail {

/// The factors of LRᴴ in one block: L above R, or just one if they are equal.
struct Stacking {
  Index rows = 0;
  Index cols = rows;
  bool is_semidefinite = true;

  [[nodiscard]] Index height() const { return is_semidefinite ? rows : rows + cols; }

  template <class T>
  [[nodiscard]] View<T> left(View<T> X) const {
    return {X.data, rows, X.cols, 1, X.col_stride};
  }

  template <class T>
  [[nodiscard]] View<T> right(View<T> X) const {
    return {X.data + height() - cols, cols, X.cols, 1, X.col_stride};
  }
};

/// Descends from X. Unless that fits exactly, it kicks the answer far away and descends again: the
/// minimum near the truth draws such starts back, and spurious ones seldom do. X becomes the best
/// point found, and the ending is `ambiguous` if it is not confirmed. Data that are scarce, with
/// few measurements for each unknown, must confirm it three times.
template <Scalar T>
Refinement descend_and_confirm(Matrix<T>& X, Stacking stacking, double oversampling,
                               const std::function<Refinement(Matrix<T>&)>& descend,
                               std::uint64_t seed);

}  // namespace eigenscape::detail
