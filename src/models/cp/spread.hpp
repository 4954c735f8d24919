// How well the data determine each column of a fit.
#pragma once

#include "models/cp/cost.hpp"

namespace eigenscape::detail {

/// Which entries of the factors a test may move.
enum class Moving {
  all,
  positive,  ///< Bounds hold the zeros.
  large      ///< A ridge holds those near zero, so each moves by its own size.
};

/// Whether no column can turn at no cost. The rows of slices with fewer entries than the rank do
/// not count. @throws Interruption if the budget ends, as all here do.
bool is_rigid(CpCost& cost, const Vector& x, std::uint64_t seed, Moving moving = Moving::all);

/// Axes × rank: on the sine of each column's error, at 95%, if the residual is noise.
Matrix<double> column_errors(CpCost& cost, const Vector& x, std::uint64_t seed);

/// How many numbers determine a model of this rank.
double cp_unknowns(const Seen& seen, Index rank);

/// Whether the data fix the sum of the weights' squares, at a balanced minimum.
bool has_a_known_size(CpCost& cost, const Vector& x);

}  // namespace eigenscape::detail
