#include "estimate/link_matrix.hpp"

#include <limits>
#include <numeric>

#include "core/text.hpp"
#include "eigenscape/runtime.hpp"

namespace eigenscape::detail {

LinkMatrix::LinkMatrix(const LinkGraph& graph, Index block, Index border)
    : graph_(graph), block_(block), border_(border), turns_(graph.links().size()) {
  const Index inner = graph.size() * block;
  const Index entries =
      (graph.size() + 2 * std::ssize(turns_)) * block * block + border * (2 * inner + border);
  if (entries > std::numeric_limits<std::int32_t>::max()) {
    refuse("Newton's method needs a matrix of ", entries,
           " entries, and the limit is 2^31. Use fewer measurements.");
  }
  require_memory(12 * static_cast<double>(entries), "Newton's method", "Use fewer measurements.");
  A_ = {inner + border,
        inner + border,
        {0},
        std::vector<std::int32_t>(entries),
        std::vector<double>(entries)};
  std::int32_t* next = A_.indices.data();
  const auto list = [&](Index first, Index count) {
    std::iota(next, next + count, first);
    next += count;
  };
  const auto end_row = [&] {
    list(inner, border);
    A_.offsets.push_back(static_cast<std::int32_t>(next - A_.indices.data()));
  };
  for (Index node = 0; node < graph.size(); ++node) {
    for (Index a = 0; a < block; ++a) {
      list(node * block, block);
      for (const LinkGraph::End end : graph.around(node)) {
        list(end.node * block, block);
      }
      end_row();
    }
  }
  for (Index c = 0; c < border; ++c) {
    list(0, inner);
    end_row();
  }
  std::vector<std::int32_t> counts(graph.size());
  for (Index e = 0; e < std::ssize(turns_); ++e) {
    turns_[e] = {++counts[graph.links()[e].i], ++counts[graph.links()[e].j]};
  }
}

}  // namespace eigenscape::detail
