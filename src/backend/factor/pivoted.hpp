// What Eigen does for the factorisations.
#pragma once

#include "backend/factor/factors.hpp"

namespace eigenscape::detail {

/// Approximate minimum degree (Amestoy, Davis and Duff 1996).
std::vector<std::int32_t> minimum_degree_places(const Graph& graph);

/// LU with partial pivoting, which can only solve. Null if a pivot is exactly zero.
template <class W>
std::shared_ptr<const Factors<W>> pivoted_lu(const Entries<W>& A, const Elimination& plan,
                                             const Poll& poll = {});

template <class W>
std::shared_ptr<const Factors<W>> pivoted_lu(const Entries<W>& A, const Poll& poll = {}) {
  return pivoted_lu(A, Elimination(A, poll), poll);
}

}  // namespace eigenscape::detail
