#pragma once

#include "backend/cpu/cpu.hpp"
#include "eigenscape/matrix.hpp"

namespace eigenscape::detail {

/// How a feature x becomes ((x − centre) − correction) · factor. The mean is in two parts, since
/// one number cannot hold a huge one precisely enough.
struct Standardiser {
  std::vector<double> centres;
  std::vector<double> corrections;
  std::vector<double> factors;
};

/// ZᵀZ, for these rows of the standardised X.
template <std::floating_point T>
Matrix<T> form_covariance(MatrixRef<T> X, const std::vector<Index>& rows,
                          const Standardiser& standard, const Cpu& cpu = {});

}  // namespace eigenscape::detail
