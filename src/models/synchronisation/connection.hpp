#pragma once

#include "models/synchronisation/chordal.hpp"

namespace eigenscape::detail {

/// Sets the rotations from the lowest eigenvectors of the normalised connection Laplacian (Singer
/// 2011), and returns those.
Eigenpairs<double> start_from_connection(ChordalCost& cost, Stack& X, FitJob& job);

}  // namespace eigenscape::detail
