#pragma once

#include "models/communities/embedding.hpp"

namespace eigenscape::detail {

struct Partition {
  std::vector<Index> labels;  ///< From 0, largest first, or −1.
  std::vector<Index> sizes;
  Matrix<double> embedding;
  Quality quality;
};

/// Clusters the rows of the eigenvectors V, within each connected component. A component gets as
/// many communities as it holds of the first k vectors.
Partition partition(const Network& graph, const NormalisedAdjacency& A, const Matrix<double>& V,
                    Index k, const CommunityOptions& options);

}  // namespace eigenscape::detail
