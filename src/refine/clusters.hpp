// From points to labels. The points are the rows of a matrix.
#pragma once

#include <vector>

#include "core/random.hpp"
#include "eigenscape/matrix.hpp"

namespace eigenscape::detail {

/// The best of some runs from k-means++ seeds on a sample, finished on all the points.
std::vector<Index> k_means(const Matrix<double>& points, Index k, Index starts,
                           RandomColumns random);

/// Each point's nearest of k orthogonal axes, which are fitted to the points that a pivoted QR
/// picks (Damle, Minden and Ying 2019).
std::vector<Index> assign_by_qr(const Matrix<double>& points, Index k);

/// As `assign_by_qr` for points of unit length, but the axes then turn to fit the labels, and the
/// labels follow, until neither moves (Yu and Shi 2003).
std::vector<Index> discretise(const Matrix<double>& points, Index k);

}  // namespace eigenscape::detail
