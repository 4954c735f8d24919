#include "models/synchronisation/outvote.hpp"

namespace eigenscape::detail {

bool outvote(const ChordalCost& cost, Stack& X, const std::vector<bool>& is_trusted, double limit) {
  // Among so many edges of a node there is a true one, unless nearly all are false.
  constexpr std::size_t most_proposals = 16;
  bool has_moved = false;
  for (Index node = 0; node < X.size(); ++node) {
    const auto ends = cost.graph.around(node);
    const auto support = [&] {
      return std::ranges::count_if(
          ends, [&](LinkGraph::End end) { return cost.residual(X, end.link) <= limit; });
    };
    Index most = support();
    if (2 * most >= std::ssize(ends) ||
        std::ranges::any_of(ends, [&](LinkGraph::End end) { return is_trusted[end.link]; })) {
      continue;
    }
    std::vector<Column> best(X[node].begin(), X[node].end());
    for (const LinkGraph::End end : ends.first(std::min(ends.size(), most_proposals))) {
      cost.follow(X, node, end.link);
      if (const Index own = support(); own > most) {
        most = own;
        std::ranges::copy(X[node], best.begin());
        has_moved = true;
      }
    }
    std::ranges::copy(best, X[node].begin());
  }
  return has_moved;
}

}  // namespace eigenscape::detail
