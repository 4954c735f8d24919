#pragma once

#include "eigenscape/sparse.hpp"
#include "estimate/links.hpp"

namespace eigenscape::detail {

/// A symmetric matrix with a square block for each node and each link, and then `border` full rows
/// and columns. Only its values change.
class LinkMatrix {
 public:
  /// @throws InvalidArgument if it is too large for the memory or the indices.
  LinkMatrix(const LinkGraph& graph, Index block, Index border = 0);

  [[nodiscard]] SparseRef<double> view() const { return A_.view(); }
  [[nodiscard]] Index size() const { return A_.rows; }
  [[nodiscard]] Index block() const { return block_; }

  /// In a node's own block.
  double& own(Index node, Index a = 0, Index b = 0) {
    return A_.values[A_.offsets[node * block_ + a] + b];
  }
  /// In row a of the link's first node and column b of its second, and in the mirror image.
  void set_link(Index link, Index a, Index b, double value) {
    const auto [i, j] = graph_.links()[link];
    own(i, a, turns_[link].i * block_ + b) = value;
    own(j, b, turns_[link].j * block_ + a) = value;
  }
  /// With blocks of one row: a node's entries for its links, in the order of `around`.
  double* beside(Index node) { return &own(node) + 1; }
  /// In any row and column c of the border, and in the mirror image.
  void set_border(Index row, Index c, double value) {
    A_.values[A_.offsets[row + 1] - border_ + c] = value;
    A_.values[A_.offsets[size() - border_ + c] + row] = value;
  }
  [[nodiscard]] double diagonal(Index row) const {
    return A_.values[A_.offsets[row] + (row < size() - border_ ? row % block_ : row)];
  }

 private:
  const LinkGraph& graph_;
  Index block_;
  Index border_;
  SparseMatrix<double> A_;
  std::vector<Link> turns_;  ///< Of each link, among the blocks of its two nodes.
};

}  // namespace eigenscape::detail
