#pragma once

#include "factor/poll.hpp"
#include "models/synchronisation/component.hpp"

namespace eigenscape::detail {

/// A shift or a permutation for each node, which its neighbours vote on. An edge costs its weight
/// for each number in which its ends disagree.
class Votes {
 public:
  Votes(const Component& part, Budget& budget);

  std::span<Index> operator[](Index node) { return std::span(elements_).subspan(node * k_, k_); }

  /// Places the nodes one by one, each by the vote of those before it. That is exact on exact
  /// data, and keeps to the local evidence where a graph is too long for its eigenvectors.
  void grow();
  /// Nodes follow their neighbours until none changes. Returns how many sweeps that took.
  Index settle();

  [[nodiscard]] std::vector<double> residuals();
  [[nodiscard]] std::vector<double> margins();
  /// In the frame of the first node.
  [[nodiscard]] Matrix<double> solution();

 private:
  struct Ballot {
    std::vector<Index> winner;
    double gain = 0;  ///< Over the present element.
    double margin = 0;
  };

  /// What a neighbour takes the node's element to be.
  std::span<const Index> proposal(Index node, LinkGraph::End end);
  Ballot vote(Index node, bool needs_margin = false);
  Ballot vote_on_shift(Index node);
  Ballot vote_on_permutation(Index node, bool needs_margin);

  const Component& part_;
  Budget& budget_;
  Index k_;
  Index modulus_;
  std::vector<Index> elements_;
  std::vector<bool> is_placed_;
  std::vector<Index> proposed_;
  Poller poller_;
};

}  // namespace eigenscape::detail
