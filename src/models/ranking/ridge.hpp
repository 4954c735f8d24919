#pragma once

#include "models/ranking/likelihood.hpp"

namespace eigenscape::detail {

/// Moves a converged fit to the ridge that predicts left-out games best. Few games cannot
/// tell a strong ridge from a weaker one, which would allow far larger scores. So it returns the
/// weakest plausible one, for the errors.
double choose_ridge(Likelihood& fit, Refinement& progress, FitJob& job);

/// Where that walk begins: the scores' prior is then a standard normal.
inline constexpr double first_ridge = 1;

}  // namespace eigenscape::detail
