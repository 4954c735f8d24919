#include "eigenscape/synchronisation.hpp"

#include "../estimate.hpp"
#include "eigenscape/pose_graph.hpp"

namespace eigenscape::binding {
namespace {

ResultOf<Synchronisation> synchronise_edges(const AnyVector& first, const AnyVector& second,
                                            const AnyMatrix& relative, const AnyMatrix& weights,
                                            Group group, std::optional<Index> modulus, bool robust,
                                            const AnyVector& trusted, const FitOptions& options) {
  const Edges edges{span_of<Index>(first), span_of<Index>(second), view_of<double>(relative),
                    view_of<double>(weights)};
  const SynchronisationOptions model{modulus, robust, vector_of<bool>(trusted)};
  return {without_gil([&] { return synchronise(edges, group, options, model); })};
}

std::optional<AnyResult<Eigenpairs>> start_of(Synchronisation& result) {
  if (!result.spectral) {
    return std::nullopt;
  }
  return std::visit([](auto& pairs) { return to_python(std::move(pairs)); }, *result.spectral);
}

ResultOf<PoseGraph> parse_g2o(std::string_view contents) {
  return {without_gil([&] { return parse_pose_graph(contents); })};
}

std::string solved_g2o(std::string_view contents, const AnyVector& nodes, const AnyMatrix& poses,
                       const AnyVector& components, const AnyVector& outliers) {
  const MatrixRef<double> given = view_of<double>(poses);
  Synchronisation solved;
  solved.nodes = vector_of<Index>(nodes);
  solved.solution = Matrix<double>(given.rows, given.cols);
  copy_entries(solved.solution.view(), given);
  solved.components = vector_of<Index>(components);
  solved.outliers = vector_of<bool>(outliers);
  return without_gil([&] { return solved_pose_graph(contents, solved); });
}

void bind_synchronisation(nb::module_& module) {
  nb::enum_<Group>(module, "Group")
      .value("angle", Group::angle)
      .value("rotation", Group::rotation)
      .value("pose", Group::pose)
      .value("cyclic", Group::cyclic)
      .value("permutation", Group::permutation);
  ResultClass<ResultOf<Synchronisation>>(module, "Synchronisation")
      .field(MEMBER(nodes))
      .field(MEMBER(solution))
      .field(MEMBER(components))
      .field(MEMBER(cost))
      .field(MEMBER(lower_bound))
      .field(MEMBER(optimal))
      .field(MEMBER(residuals))
      .field(MEMBER(outliers))
      .field(MEMBER(margins))
      .field("spectral", [](Synchronisation& result) { return start_of(result); })
      .field(MEMBER(report));
  ResultClass<ResultOf<PoseGraph>>(module, "PoseGraph")
      .field(MEMBER(first))
      .field(MEMBER(second))
      .field(MEMBER(relative))
      .field(MEMBER(weights))
      .field(MEMBER(notices));
  module.def("synchronise", synchronise_edges);
  module.def("parse_pose_graph", parse_g2o);
  module.def("solved_pose_graph", solved_g2o);
}

const Submodule synchronisation_submodule("synchronisation", bind_synchronisation);

}  // namespace
}  // namespace eigenscape::binding
