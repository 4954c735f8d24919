#include "eigenscape/graph.hpp"

#include "module.hpp"

namespace eigenscape::binding {
namespace {

/// The values, indices and offsets of compressed rows.
using Rows = std::tuple<Array, Array, Array>;

Rows rows_of(GraphMatrix A) {
  return {to_numpy(std::move(A.values)), to_numpy(std::move(A.indices)),
          to_numpy(std::move(A.offsets))};
}

template <GraphMatrix (*make)(const Operator<double>&)>
Rows graph_matrix(const AnyOperator& weights) {
  return rows_of(without_gil([&] { return make(weights.as<double>()); }));
}

std::pair<Array, Rows> nodes_and_weights_of_largest(const AnyOperator& weights) {
  Subgraph kept = without_gil([&] { return largest_component(weights.as<double>()); });
  return {to_numpy(std::move(kept.nodes)), rows_of(std::move(kept.weights))};
}

void bind_graph(nb::module_& module) {
  module.def("laplacian", graph_matrix<laplacian>);
  module.def("normalised_adjacency", graph_matrix<normalised_adjacency>);
  module.def("largest_component", nodes_and_weights_of_largest);
}

const Submodule graph_submodule("graph", bind_graph);

}  // namespace
}  // namespace eigenscape::binding
