// The leading eigenvectors of an unfolding's Gram matrix, and the bound that their values give.
#pragma once

#include "tensors/seen.hpp"

namespace eigenscape::detail {

/// Holes count as zeros.
Matrix<double> gram_along(const Grid& grid, Index axis);

/// Of a complete array, to a tolerance that suits one step of an iteration.
/// @throws Interruption if the budget ends, as `spectral_bases` does.
Eigenpairs<double> leading_along(const Grid& grid, Index axis, const Matrix<double>& guess,
                                 Budget& budget);

/// The leading vectors along each axis of data with holes.
std::vector<Matrix<double>> rough_bases(const Seen& seen, const Shape& ranks, std::uint64_t seed,
                                        Budget& budget);

/// Sets `spectral` and `lower_bound`, with one rank for each axis.
void spectral_bases(const Seen& seen, const Shape& ranks, FitJob& job, TensorFit& fit);

std::vector<Matrix<double>> bases_of(const TensorFit& fit);
Shape shape_of_fit(const TensorFit& fit);

/// For a report's message.
std::string misfit_in_words(const Refinement& found, double lower_bound);

}  // namespace eigenscape::detail
