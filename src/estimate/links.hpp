// The graph of measurements that each join two things.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "eigenscape/scalar.hpp"

namespace eigenscape::detail {

/// @throws InvalidArgument if they differ in length. `noun` is one of a pair.
void check_same_length(std::span<const Index> first, std::span<const Index> second,
                       const char* noun);

/// Gives ids places from 0, in their order. Places between those of close ids stay unused.
class Numbering {
 public:
  /// @throws InvalidArgument if the lists are empty or differ in length. `noun` is one of a pair.
  Numbering(std::span<const Index> first, std::span<const Index> second, const char* noun);

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] bool is_a_range() const { return ids_.empty(); }
  [[nodiscard]] Index id(Index place) const { return ids_.empty() ? low_ + place : ids_[place]; }
  [[nodiscard]] std::int32_t place(Index id) const {
    return static_cast<std::int32_t>(ids_.empty() ? id - low_ : search(id));
  }

 private:
  [[nodiscard]] Index search(Index id) const;

  Index low_ = 0;
  Index count_ = 0;
  std::vector<Index> ids_;
};

struct Link {
  std::int32_t i = 0;
  std::int32_t j = 0;
};

/// Renumbers the links' ends so that no place is unused. Returns the id of each.
std::vector<Index> close_gaps(std::span<Link> links, const Numbering& numbering);

/// Links may repeat, but none joins a node to itself.
class LinkGraph {
 public:
  struct End {
    std::int32_t node;  ///< The other one.
    std::int32_t link;
  };

  LinkGraph() = default;
  LinkGraph(Index nodes, std::vector<Link> links);

  [[nodiscard]] Index size() const { return std::ssize(offsets_) - 1; }
  [[nodiscard]] const std::vector<Link>& links() const { return links_; }
  [[nodiscard]] std::span<const End> around(Index node) const {
    return {ends_.data() + offsets_[node], ends_.data() + offsets_[node + 1]};
  }

  /// Breadth first from a root that is not seen, along the ends that is_open(node, end) allows.
  /// Appends each node that is reached, with the link that led to it; the root's is −1.
  template <class IsOpen>
  void spread(Index root, std::vector<bool>& is_seen, std::vector<End>& reached,
              IsOpen is_open) const {
    is_seen[root] = true;
    reached.push_back({static_cast<std::int32_t>(root), -1});
    for (std::size_t next = reached.size() - 1;
         next < reached.size() && std::ssize(reached) < size(); ++next) {
      const Index node = reached[next].node;
      for (const End end : around(node)) {
        if (!is_seen[end.node] && is_open(node, end)) {
          is_seen[end.node] = true;
          reached.push_back(end);
        }
      }
    }
  }

  /// For each node, the sum of weight(link) over its links.
  template <class Weight>
  [[nodiscard]] std::vector<double> degrees(Weight weight) const {
    std::vector<double> sums(size());
    for (Index link = 0; link < std::ssize(links_); ++link) {
      const double own = weight(link);
      sums[links_[link].i] += own;
      sums[links_[link].j] += own;
    }
    return sums;
  }

  [[nodiscard]] Index other(End end) const {
    return Index{links_[end.link].i} + links_[end.link].j - end.node;
  }

 private:
  std::vector<Link> links_;
  std::vector<Index> offsets_{0};
  std::vector<End> ends_;
};

/// A spanning tree of each connected component.
struct Forest {
  explicit Forest(const LinkGraph& graph);

  std::vector<LinkGraph::End> order;  ///< Each node after its parent, with the link to it or −1.
  std::vector<Index> components;      ///< Of each node, from 0 and largest first.
  std::vector<Index> sizes;
  Index depth = 0;
};

/// How many links lie on no cycle.
Index count_bridges(const LinkGraph& graph, const Forest& forest);

}  // namespace eigenscape::detail
