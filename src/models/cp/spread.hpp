// How well the data determine each column of a fit.
#pragma once

#include "models/cp/cost.hpp"

namespace eigenscape::detail {

/// Axes × rank: 1 for a column that can turn at no cost, and else 0. The rows of slices with fewer
/// entries than the rank do not count. @throws Interruption if the budget ends, as both do.
Matrix<double> loose_columns(CpCost& cost, const Vector& x, std::uint64_t seed,
                             bool keeps_zeros = false);

/// Axes × rank: on the sine of each column's error, at 95%, if the residual is noise.
Matrix<double> column_errors(CpCost& cost, const Vector& x, std::uint64_t seed);

/// How many numbers determine a model of this rank.
double cp_unknowns(const Seen& seen, Index rank);

}  // namespace eigenscape::detail
