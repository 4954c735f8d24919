#pragma once

#include "solvers/ritz_pairs.hpp"

namespace eigenscape::detail {

template <Scalar T>
struct Tracking {
  ConstBlock<T> start;  ///< Random vectors make up for any that are missing.
  Index k = start.cols;
  double scale = 1;     ///< Brings the norm near one. The residual is meant after it.
  double residual = 0;  ///< Small enough for every pair.
  std::uint64_t seed = 0;
};

/// The k largest pairs of scale · A from a start near them: roughly, in a bounded number of
/// products, with no checks and no certificate. Its products count in `budget`.
template <Scalar T>
RitzPairs<T> track(const MapPointer<T>& A, const Tracking<T>& tracking, Budget& budget);

}  // namespace eigenscape::detail
