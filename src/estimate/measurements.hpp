// Whether measurements can be fitted at all.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "eigenscape/scalar.hpp"

namespace eigenscape::detail {

/// @throws InvalidArgument if one is given that is negative or not finite.
void check_ridge(std::optional<double> ridge);

/// The largest rank up to `size` with fewer unknowns than there are `measurements`, or at least 1.
/// @throws InvalidArgument unless the rank given is from 1 to `size` and, if the answer is to be
/// refined, the measurements outnumber its unknowns.
Index check_rank(std::optional<Index> rank, Index size, double measurements,
                 const std::function<double(Index)>& unknowns, bool refines);

/// The largest size among the measurements.
/// @throws InvalidArgument unless there is one for each row, all are finite and some are not zero.
template <Scalar T>
double check_measurements(std::span<const T> y, Index rows,
                          std::string_view remedy = "Leave it out, along with its row of A.");

}  // namespace eigenscape::detail
