// `pca` and `communities`.
#include "eigenscape/communities.hpp"
#include "eigenscape/pca.hpp"
#include "options.hpp"
#include "results.hpp"

namespace eigenscape::binding {
namespace {

template <class Options>
Options analysis_options(const nb::dict& given) {
  auto options = run_options<Options>(given);
  options.error_bar = nb::cast<bool>(given["error_bar"]);
  options.certify = nb::cast<bool>(given["certify"]);
  return options;
}

template <class Result>
nb::dict analysis_fields(Result& result) {
  nb::dict fields;
  fields["significance"] = nb::none();
  if (std::optional<Significance>& found = result.significance) {
    fields["significance"] =
        nb::make_tuple(found->count, found->bounds, found->gaps_resolved, bar_fields(found->span));
  }
  fields["certificate"] =
      result.certificate ? nb::object(as_fields(*std::move(result.certificate))) : nb::none();
  fields["report"] = report_fields(result.report);
  fields["notices"] = nb::tuple(nb::cast(result.notices));
  return fields;
}

template <class T>
nb::dict find_components(const AnyOperator& X, Index k, const nb::dict& given) {
  auto options = analysis_options<PcaOptions>(given);
  options.scale = nb::cast<bool>(given["scale"]);
  options.log_normalise = nb::cast<bool>(given["log_normalise"]);
  options.start = columns<double>(given["start"]);
  Pca<T> found = without_gil([&] { return pca(std::get<Operator<T>>(X.typed), k, options); });
  nb::dict fields = analysis_fields(found);
  fields["scores"] = to_numpy(std::move(found.scores));
  fields["components"] = to_numpy(std::move(found.components));
  fields["singular_values"] = to_numpy(std::move(found.singular_values));
  fields["explained_variance"] = to_numpy(std::move(found.explained_variance));
  fields["explained_variance_ratio"] = to_numpy(std::move(found.explained_variance_ratio));
  fields["mean"] = to_numpy(std::move(found.mean));
  fields["scale"] = to_numpy(std::move(found.scale));
  fields["lost"] = found.lost;
  fields["total_variance"] = found.total_variance;
  return fields;
}

nb::dict find_communities(const AnyOperator& graph, std::optional<Index> k, const nb::dict& given) {
  auto options = analysis_options<CommunityOptions>(given);
  options.regularisation = nb::cast<std::optional<double>>(given["regularisation"]);
  options.assignment = static_cast<Assignment>(nb::cast<int>(given["assignment"]));
  options.dimensions = nb::cast<std::optional<Index>>(given["dimensions"]);
  options.starts = nb::cast<Index>(given["starts"]);
  Communities found =
      without_gil([&] { return communities(std::get<Operator<double>>(graph.typed), k, options); });
  nb::dict fields = analysis_fields(found);
  fields["labels"] = to_numpy(std::move(found.labels));
  fields["sizes"] = to_numpy(std::move(found.sizes));
  fields["embedding"] = to_numpy(std::move(found.embedding));
  fields["values"] = to_numpy(std::move(found.values));
  fields["regularisation"] = found.regularisation;
  fields["modularity"] = found.modularity;
  return fields;
}

}  // namespace

void bind_analyses(nb::module_& module) {
  module.def("pca", [](const AnyOperator& X, Index k, const nb::dict& given) {
    const bool is_single = std::holds_alternative<Operator<float>>(X.typed);
    return is_single ? find_components<float>(X, k, given) : find_components<double>(X, k, given);
  });
  module.def("likeliest_rank", likeliest_rank, nb::call_guard<nb::gil_scoped_release>());
  module.def("communities", find_communities, nb::arg("graph"), nb::arg("k").none(),
             nb::arg("options"));
  module.def("eigenmap", [](const AnyOperator& graph, Index k, const nb::dict& given) {
    const auto options = analysis_options<CommunityOptions>(given);
    const auto& weights = std::get<Operator<double>>(graph.typed);
    return as_fields(without_gil([&] { return laplacian_eigenmap(weights, k, options); }));
  });
}

}  // namespace eigenscape::binding
