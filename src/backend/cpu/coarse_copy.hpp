#pragma once

#include "backend/cpu/cpu.hpp"
#include "backend/stored_matrix.hpp"

namespace eigenscape::detail {

/// A column-major S in a quarter of the bytes, for products with S diag(weights) Sᵀ alone. It has
/// about five digits, and the weights are part of it. None of them is negative.
Rounded<StoredPointer<double>> coarse_copy(MatrixRef<double> S, std::span<const double> weights,
                                           const Cpu& cpu);

}  // namespace eigenscape::detail
