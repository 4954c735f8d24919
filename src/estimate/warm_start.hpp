#pragma once

#include "core/budget.hpp"
#include "eigenscape/fit.hpp"
#include "estimate/sampled_surrogate.hpp"

namespace eigenscape::detail {

/// The surrogate's leading pairs, before any lift. Its products count in `budget`.
template <Scalar T>
Eigenpairs<T> leading_pairs(SampledSurrogate<T>& surrogate, Index rank, const FitOptions& options,
                            Budget& budget);

}  // namespace eigenscape::detail
