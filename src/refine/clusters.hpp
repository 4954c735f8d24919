// From points to labels. The points are the rows of a matrix.
#pragma once

#include <vector>

#include "backend/random.hpp"
#include "eigenscape/matrix.hpp"

namespace eigenscape::detail {

/// The best of ten runs from k-means++ seeds on a sample, finished on all the points.
std::vector<Index> k_means(const Matrix<double>& points, Index k, RandomColumns random);

/// Each point's nearest of k orthogonal axes, which are fitted to the points that a pivoted QR
/// picks (Damle, Minden and Ying 2019).
std::vector<Index> assign_by_qr(const Matrix<double>& points, Index k);

}  // namespace eigenscape::detail
