// What a few Lanczos steps foretell of an iteration for the smallest values.
#pragma once

#include "solvers/measure.hpp"

namespace eigenscape::detail {

/// Estimates, in the operator's units.
struct LowEnd {
  double lowest_seen = 0;  ///< An eigenvalue lies at or below it, for certain.
  double lowest = 0;
  double last = 0;  ///< The k-th value.
  double norm = 0;
  double cost = 0;  ///< Of the iteration, as `cost_on_host` has it.
  double pace = 1;  ///< Its passes' time over their usual cost.
};

/// The most products that a forecast takes.
inline constexpr Index forecast_steps = 48;

/// What the iteration will multiply with.
template <Scalar T>
struct Passes {
  const StoredMatrix<T>* entries;  ///< Null unless it is a plain matrix.
  double cost;                     ///< On the host.
};

template <Scalar T>
LowEnd forecast_low_end(const Measured<T>& A, Passes<T> passes, Index k, double tol,
                        std::uint64_t seed, Budget& budget);

}  // namespace eigenscape::detail
