#include "estimate/links.hpp"

#include <bit>
#include <numeric>

#include "backend/host.hpp"
#include "core/text.hpp"

namespace eigenscape::detail {

void check_same_length(std::span<const Index> first, std::span<const Index> second,
                       const char* noun) {
  if (first.size() != second.size()) {
    refuse("first has ", first.size(), " entries, but second has ", second.size(), ". Give each ",
           noun, " one of both.");
  }
}

Numbering::Numbering(std::span<const Index> first, std::span<const Index> second,
                     const char* noun) {
  // The matrices on a graph have 32-bit indices.
  constexpr Index most_pairs = Index{1} << 28;
  constexpr std::uint64_t places_per_pair = 4;
  const Index m = std::ssize(first);
  check_same_length(first, second, noun);
  if (m == 0 || m > most_pairs) {
    refuse("there are ", m, " ", noun, "s. Pass from 1 to ", most_pairs, ".");
  }
  const auto distance = [](Index from, Index to) {
    return static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from);
  };
  const int parts = Cpu{}.parts_for(m);
  std::vector<std::pair<Index, Index>> ranges(parts);
  run_parts(parts, [&](int part) {
    Index low = first[0];
    Index high = low;
    const auto take = [&](Index id) {
      // One test that seldom holds is three times as fast as a minimum and a maximum.
      if (distance(low, id) > distance(low, high)) [[unlikely]] {
        (id < low ? low : high) = id;
      }
    };
    for (auto [e, last] = share(m, part, parts); e < last; ++e) {
      take(first[e]);
      take(second[e]);
    }
    ranges[part] = {low, high};
  });
  low_ = std::ranges::min(ranges).first;
  const Index high = std::ranges::max(ranges, {}, &std::pair<Index, Index>::second).second;
  if (distance(low_, high) <= places_per_pair * m) {
    count_ = high - low_ + 1;
    return;
  }
  ids_.assign(first.begin(), first.end());
  ids_.insert(ids_.end(), second.begin(), second.end());
  std::ranges::sort(ids_);
  ids_.erase(std::unique(ids_.begin(), ids_.end()), ids_.end());
  count_ = std::ssize(ids_);
}

Index Numbering::search(Index id) const {
  return std::ranges::lower_bound(ids_, id) - ids_.begin();
}

std::vector<Index> close_gaps(std::span<Link> links, const Numbering& numbering) {
  std::vector<std::int32_t> places(numbering.count());
  for (const auto [i, j] : links) {
    places[i] = places[j] = 1;
  }
  std::vector<Index> ids;
  for (Index old = 0; old < numbering.count(); ++old) {
    if (std::exchange(places[old], static_cast<std::int32_t>(ids.size())) != 0) {
      ids.push_back(numbering.id(old));
    }
  }
  for (Link& link : links) {
    link = {places[link.i], places[link.j]};
  }
  return ids;
}

LinkGraph::LinkGraph(Index nodes, std::vector<Link> links)
    : links_(std::move(links)), offsets_(nodes + 2), ends_(2 * links_.size()) {
  for (const auto [i, j] : links_) {
    ++offsets_[i + 2];
    ++offsets_[j + 2];
  }
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  for (std::int32_t e = 0; e < std::ssize(links_); ++e) {
    const auto [i, j] = links_[e];
    ends_[offsets_[i + 1]++] = {j, e};
    ends_[offsets_[j + 1]++] = {i, e};
  }
  offsets_.pop_back();
}

Forest::Forest(const LinkGraph& graph) : components(graph.size()) {
  std::vector<bool> is_seen(graph.size());
  std::vector<Range> trees;
  for (Index root = 0; root < graph.size(); ++root) {
    if (const Index first = std::ssize(order); !is_seen[root]) {
      graph.spread(root, is_seen, order, [](Index, LinkGraph::End) { return true; });
      trees.push_back({first, std::ssize(order)});
    }
  }
  std::ranges::stable_sort(trees, std::greater{}, &Range::size);
  std::vector<Index> steps(graph.size());
  for (const Range tree : trees) {
    for (const LinkGraph::End end : std::span(order).subspan(tree.first, tree.size())) {
      components[end.node] = std::ssize(sizes);
      steps[end.node] = end.link < 0 ? 0 : steps[graph.other(end)] + 1;
      depth = std::max(depth, steps[end.node]);
    }
    sizes.push_back(tree.size());
  }
}

/// Each link outside the trees marks its two ends with random bits. They cancel over a subtree
/// only if no such link leaves it (Pritchard and Thurimella 2011).
Index count_bridges(const LinkGraph& graph, const Forest& forest) {
  std::vector<bool> is_in_tree(graph.links().size());
  for (const LinkGraph::End end : forest.order) {
    if (end.link >= 0) {
      is_in_tree[end.link] = true;
    }
  }
  const RandomColumn random({}, 0);
  std::vector<std::uint64_t> marks(graph.size());
  for (Index e = 0; e < std::ssize(is_in_tree); ++e) {
    const auto bits = is_in_tree[e] ? 0 : std::bit_cast<std::uint64_t>(random.at<double>(e));
    marks[graph.links()[e].i] ^= bits;
    marks[graph.links()[e].j] ^= bits;
  }
  Index bridges = 0;
  std::for_each(forest.order.rbegin(), forest.order.rend(), [&](LinkGraph::End end) {
    if (end.link >= 0) {
      bridges += marks[end.node] == 0 ? 1 : 0;
      marks[graph.other(end)] ^= marks[end.node];
    }
  });
  return bridges;
}

}  // namespace eigenscape::detail
