#include "eigenscape/communities.hpp"

#include "../estimate.hpp"

namespace eigenscape::binding {
namespace {

ResultOf<Communities> find_communities(const AnyOperator& graph, std::optional<Index> k,
                                       const CommunityOptions& options) {
  return {without_gil([&] { return communities(graph.as<double>(), k, options); })};
}

AnyResult<Eigenpairs> find_eigenmap(const AnyOperator& graph, Index k,
                                    const CommunityOptions& options) {
  return {without_gil([&] { return laplacian_eigenmap(graph.as<double>(), k, options); })};
}

void bind_communities(nb::module_& module) {
  nb::enum_<Assignment>(module, "Assignment")
      .value("kmeans", Assignment::kmeans)
      .value("qr", Assignment::qr)
      .value("discretise", Assignment::discretise);
  analysis_options_class<CommunityOptions>(module, "CommunityOptions")
      .def_rw("regularisation", &CommunityOptions::regularisation)
      .def_rw("assignment", &CommunityOptions::assignment)
      .def_rw("dimensions", &CommunityOptions::dimensions)
      .def_rw("starts", &CommunityOptions::starts);
  analysis_class<ResultOf<Communities>>(module, "Communities")
      .field(MEMBER(labels))
      .field(MEMBER(sizes))
      .field(MEMBER(embedding))
      .field(MEMBER(values))
      .field(MEMBER(regularisation))
      .field(MEMBER(modularity));
  module.def("communities", find_communities);
  module.def("laplacian_eigenmap", find_eigenmap);
}

const Submodule communities_submodule("communities", bind_communities);

}  // namespace
}  // namespace eigenscape::binding
