#pragma once

#include "core/budget.hpp"
#include "refine/als.hpp"
#include "refine/refinement.hpp"

namespace eigenscape::detail {

/// Seeks an exact fit of barely enough entries, from the spectral start in `als`: variational Bayes
/// under a noise that cools by at least this factor each sweep, and then Gauss–Newton steps.
/// `pattern` is from `two_sided`.
Refinement fit_scarce_entries(Als& als, const Observations& pattern, double cooling, double tol,
                              Budget& budget);

/// Those steps alone, from a fit without offsets. They end once `patience` of them have gained
/// little.
Refinement finish_by_newton(Als& als, const Observations& pattern, Refinement found, Index patience,
                            double tol, Budget& budget);

}  // namespace eigenscape::detail
