#pragma once

#include "models/ranking/likelihood.hpp"

namespace eigenscape::detail {

/// Moves a converged fit to the ridge that predicts left-out games best.
void choose_ridge(Likelihood& fit, Refinement& progress, FitJob& job);

/// Where that walk begins: the scores' prior is then a standard normal.
inline constexpr double first_ridge = 1;

}  // namespace eigenscape::detail
