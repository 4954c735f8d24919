// The leading eigenpairs of [0 B; Bᴴ 0] are the singular triplets of B. Its Gram operator gains two
// degrees with each product, on short vectors, which makes that route about three times as fast.
#pragma once

#include "core/budget.hpp"
#include "eigenscape/eigenpairs.hpp"
#include "eigenscape/svd.hpp"
#include "models/sampled_surrogate.hpp"

namespace eigenscape::detail {

/// Counts a product with the block and one with its adjoint as one product in `budget`.
template <Scalar T>
Eigenpairs<T> pairs_from_corner(const Corner<T>& corner, Index k, const SvdOptions<T>& options,
                                Budget& budget, Index enough);

}  // namespace eigenscape::detail
