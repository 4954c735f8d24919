#pragma once

#include "models/ranking/games.hpp"

namespace eigenscape::detail {

/// Writes the warm start's scores, and returns the pair of the largest group. If a refinement is to
/// follow, only that group gets any.
Eigenpairs<std::complex<double>> start_from_phases(const Games& games, const Forest& groups,
                                                   std::span<double> scores, FitJob& job);

}  // namespace eigenscape::detail
