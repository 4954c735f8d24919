// The sizes of the block and the basis, and what a step will cost.
#pragma once

#include "solvers/problem.hpp"

namespace eigenscape::detail {

struct LanczosPlan {
  Index width = 1;
  Index capacity = 0;         ///< Of the basis. Zero if no useful basis fits in the space.
  double overhead = 0;        ///< The cost of orthogonalising a block, in passes over the operator.
  double least_overhead = 0;  ///< The same where most passes over the basis are skipped.
  double step_cost = 0;       ///< Of an unfiltered step, in the units of `Hints::cost`.
  bool keeps_images = false;  ///< Storing the products of the basis is cheap beside making them.
};

Index default_width(Index k, const Hints& hints);
LanczosPlan plan_lanczos(Index n, Index k, Index locked, Index width, const Hints& hints,
                         const CostModel& costs);

template <Scalar T>
LanczosPlan plan_lanczos(const Problem<T>& problem, Index locked, Index width) {
  return plan_lanczos(problem.space().size, problem.k, locked, width, problem.A.hints(),
                      problem.backend().cost_model());
}

/// Whether the space holds a basis of this width beside k pairs.
template <Scalar T>
bool lanczos_fits(const Problem<T>& problem, Index width) {
  return plan_lanczos(problem, problem.k, width).capacity > 0;
}

}  // namespace eigenscape::detail
