// The widths of prediction intervals: a model of each entry's scatter, scaled to cover 95%.
#pragma once

#include "eigenscape/completion.hpp"
#include "refine/als.hpp"

namespace eigenscape::detail {

/// The variance that each line's own error adds to a typical new entry, over that of the noise.
/// `prior` has the mean squares of such lines' factors, over the noise's variance.
std::vector<double> leverages_of(const Als& als, Side side, const Ridges& ridges,
                                 const std::vector<double>& prior);

/// Of each column, over `noise` squared.
std::vector<double> mean_squares(MatrixRef<double> F, double noise);

/// In the observations' units. It is scaled on the entries that `als` holds out, or else on what
/// leaving out each fitted one would give.
Spread spread_of(const Als& als, const Ridges& ridges);

}  // namespace eigenscape::detail
