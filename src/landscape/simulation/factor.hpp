#pragma once

#include "api/input.hpp"
#include "backend/host.hpp"
#include "core/text.hpp"
#include "eigenscape/simulation.hpp"

namespace eigenscape::detail {

/// Refuses an F that does not suit the model, or whose squares leave the range of its type.
template <Scalar T>
void check_factor(landscape::Model model, MatrixRef<T> F) {
  if (F.cols < 1 || F.cols >= F.rows) {
    refuse("the factor is ", F.rows, " x ", F.cols,
           ". Pass the tall F of M = F F^H, with fewer columns than rows, and not M itself.");
  }
  if (model == landscape::Model::phase_retrieval && F.cols > 1) {
    refuse("the factor has ", F.cols,
           " columns, but phase retrieval measures one vector. Use quadratic_sensing for more.");
  }
  check_vectors(F, cpu_space<T>(F.rows), "factor");
  double largest = 0;
  for (Index j = 0; j < F.cols; ++j) {
    for (Index i = 0; i < F.rows; ++i) {
      largest = std::max<double>(largest, std::abs(F(i, j)));
    }
  }
  const double limit = std::same_as<Real<T>, float> ? 1e10 : 1e70;
  if (largest > limit || (largest > 0 && largest < 1 / limit)) {
    refuse("the factor's largest entry is ", digits(largest, 3),
           ", so its measurements may overflow or vanish. Scale it to between ", 1 / limit, " and ",
           limit, ".");
  }
}

}  // namespace eigenscape::detail
