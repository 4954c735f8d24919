#include "api/result.hpp"
#include "api/within.hpp"
#include "backend/host.hpp"
#include "models/communities/embedding.hpp"

namespace eigenscape {

Eigenpairs<double> laplacian_eigenmap(const Operator<double>& graph, Index k,
                                      const CommunityOptions& options) {
  using namespace detail;
  Budget budget = budget_of(options);
  const Network network(graph);
  check_count(network, k);
  const NormalisedAdjacency A(network, 0);
  Eigenpairs<double> pairs =
      A.finished(A.leading(k, options, budget, default_budget(network.size(), k)), options, budget);
  pairs.vectors =
      scaled(1 / std::sqrt(network.unit), on_all_nodes(network, A.walk_coordinates(pairs.vectors)));
  make_largest_entries_positive<double>(cpu_space<double>(network.all_nodes), pairs.vectors.view());
  return pairs;
}

}  // namespace eigenscape
