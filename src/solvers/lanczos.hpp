#pragma once

#include "solvers/ritz_pairs.hpp"

namespace eigenscape::detail {

/// One round of block Lanczos, which may build on the pairs of an earlier one.
template <Scalar T>
struct LanczosRound {
  Index width = 1;
  Index spares = 0;  ///< Pairs to return beyond the k wanted.
  /// Residuals are driven to this fraction of what the test allows, since they are only estimated.
  double margin = 0.5;
  const RitzPairs<T>* earlier = nullptr;  ///< Those that pass the test are locked; the rest seed.
  Tall<T> escapes = {};                   ///< Seeds that beat an earlier pair. Freed once used.
};

/// Block thick-restart Lanczos, on a Chebyshev polynomial of A when that is faster.
/// It always returns at least k pairs: the best so far if the run must end.
template <Scalar T>
RitzPairs<T> lanczos(Problem<T>& problem, LanczosRound<T> round);

}  // namespace eigenscape::detail
