// Refining a warm start, and telling a fit to noisy data from a spurious minimum, where both leave
// a misfit.
#pragma once

#include "estimate/factor_model.hpp"

namespace eigenscape::detail {

/// The objection to an inexact fit of this many measurements for each unknown.
std::string too_few_to_confirm(double plenty);

/// Descends from X, which becomes the best point found. A fit that leaves a misfit is rejected
/// unless lifts and other starts return to it, it beats shuffled data, and the data are enough for
/// that to count. An exact fit is rejected unless it is unique.
template <Scalar T, Scalar Datum>
Refinement refine_and_confirm(Matrix<T>& X, const FactorModel<T, Datum>& model,
                              const FitOptions& options, Budget& budget);

}  // namespace eigenscape::detail
