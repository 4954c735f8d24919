// What a whole fit shares with one of new rows.
#pragma once

#include "refine/als.hpp"

namespace eigenscape::detail {

/// The rows or columns with at most this many entries.
std::vector<Index> thin_lines(const Observations& seen, Side side, Index most);

/// Gives each line without entries the average factor of the others.
void fill_empty_lines(const Observations& seen, Side side, View<double> factor);

std::vector<double> offsets_of(const Als& als, Side side, double unit);

}  // namespace eigenscape::detail
