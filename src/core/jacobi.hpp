#pragma once

#include "core/small.hpp"

namespace eigenscape::detail {

/// A = left diag(values) rightᴴ.
template <class W>
struct SingularSystem {
  std::vector<double> values;  ///< Descending.
  Matrix<W> left;
  Matrix<W> right;
};

/// One-sided Jacobi on a square matrix, which keeps the digits of small values.
template <class W>
SingularSystem<W> singular_system(Matrix<W> A);

}  // namespace eigenscape::detail
