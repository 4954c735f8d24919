#pragma once

#include <vector>

#include "eigenscape/matrix.hpp"

namespace eigenscape {

/// The points that a Riemannian method visits, from its start to its answer.
template <Scalar T>
struct Path {
  /// The Brockett cost with weights (k, …, 1); for the smallest values, that of −A.
  std::vector<double> costs;
  std::vector<double> gradient_norms;
  std::vector<Index> escapes;     ///< Which points were reached by leaving a saddle.
  std::vector<Matrix<T>> points;  ///< Empty unless n · k ≤ 100.
};

}  // namespace eigenscape
