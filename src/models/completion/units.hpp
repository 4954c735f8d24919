// Columns in different units, such as a price beside a length.
#pragma once

#include "refine/als.hpp"

namespace eigenscape::detail {

/// The columns' standard deviations, over their geometric mean. Empty unless they differ by more
/// than a common unit would explain.
std::vector<double> column_scales_of(const Observations& seen);

/// Subtracts each column's mean, and adapts the unit. Returns the means, in the user's units.
std::vector<double> centre_columns(Observations& seen);

/// How many times larger the entries are than their spread about the columns' means, after the
/// division by any scales.
double offset_ratio(const Observations& seen, std::span<const double> scales);

void divide_columns(Observations& seen, std::span<const double> scales);

/// Whether the scales differ by more than those of a strong component's loadings can.
bool are_plainly_mixed(std::vector<double> scales);

/// How much the sizes of a fit's residuals vary among the columns in their own units, over how much
/// after the division by the scales. It is below one for a common unit.
double unevenness_ratio(const Als& als, std::span<const double> scales, bool is_divided);

/// Over the held-out entries. A change of units only adds `mean_log_scale` to it.
double mean_log_error(const Als& als);
double mean_log_scale(const Observations& seen, std::span<const double> scales);

}  // namespace eigenscape::detail
