#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "eigenscape/scalar.hpp"

namespace eigenscape::detail {

/// Union-find, with path halving.
class DisjointSets {
 public:
  explicit DisjointSets(Index size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  /// The lowest member of its set.
  Index root(Index member) {
    while (parents_[member] != member) {
      parents_[member] = parents_[parents_[member]];
      member = parents_[member];
    }
    return member;
  }

  /// Whether they were apart.
  bool join(Index i, Index j) {
    const Index one = root(i);
    const Index other = root(j);
    parents_[std::max(one, other)] = std::min(one, other);
    return one != other;
  }

 private:
  std::vector<Index> parents_;
};

}  // namespace eigenscape::detail
