#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "eigenscape/scalar.hpp"

namespace eigenscape {

enum class Status {
  converged,
  product_limit,  ///< `max_products` is spent.
  time_limit,
  stopped,    ///< The progress callback asked to stop.
  stagnated,  ///< More work does not help: the products are noisier than the tolerance.
};

/// The state of a run after one of its steps.
struct Progress {
  Index products = 0;
  double seconds = 0;
  Index converged = 0;  ///< How many of the wanted pairs pass the convergence test.
  /// The worst estimated residual as a multiple of what the test allows: done at 1 or less.
  double excess = 0;
  bool certifying = false;
};

struct Report {
  Status status = Status::converged;
  std::string message;  ///< The outcome in words.
  std::string method;   ///< The one that ran, such as "lanczos".
  Index products = 0;   ///< Counted per vector, input checks and certificate included.
  Index passes = 0;     ///< Products counted per block.
  double seconds = 0;
  std::vector<Progress> history;
};

[[nodiscard]] std::string_view name(Status status);

}  // namespace eigenscape
