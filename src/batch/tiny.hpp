// The leading pairs of very many tiny complex matrices. Each has its own lane of a vector, so all
// take the same steps: Householder's reduction, Sturm's counts and inverse iteration.
#pragma once

#include <memory>

#include "eigenscape/matrix.hpp"

namespace eigenscape::detail {

/// Each view has a row for each matrix.
template <class R>
struct TinyBatch {
  Index size = 0;
  /// Lower triangles, column after column, of Hermitian matrices with values from 0 to 1.
  MatrixRef<std::complex<R>> triangles;
  View<R> values;                 ///< The largest, one for each column.
  View<std::complex<R>> vectors;  ///< One after another.
  double level = 1;
};

/// Runs on the calling thread. Returns how many matrices have a further value above the level.
template <class R>
Index solve_tiny(const TinyBatch<R>& batch);

}  // namespace eigenscape::detail
