#pragma once

#include "estimate/factor_model.hpp"

namespace eigenscape::detail {

/// Fits X, and gives it more columns, up to `most`, until the fit is exact or leaves only noise.
template <Scalar T, Scalar Datum>
void climb(Matrix<T>& X, const FactorModel<T, Datum>& model, Index most, std::uint64_t seed,
           Budget& budget);

}  // namespace eigenscape::detail
