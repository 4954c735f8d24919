// `classify`, `critical_point` and `compare`.
#include "eigenscape/landscape.hpp"

#include "options.hpp"
#include "results.hpp"

namespace eigenscape::binding {
namespace {

using AnyClassification = AnyResult<landscape::Classification>;
using AnyCriticalPoint = AnyResult<landscape::CriticalPoint>;
using AnyComparison = AnyResult<landscape::Comparison>;

AnyClassification classify_point(const AnyOperator& M, const AnyMatrix& X,
                                 const landscape::Options& options) {
  const auto run = [&]<class T>(const Operator<T>& typed) {
    return AnyClassification{landscape::classify(typed, view_of<T>(X), options)};
  };
  return without_gil([&] { return std::visit(run, M.typed); });
}

AnyCriticalPoint find_critical_point(const AnyOperator& M, const std::vector<Index>& indices,
                                     const std::vector<double>& weights,
                                     const landscape::Options& options) {
  const auto run = [&](const auto& typed) {
    return AnyCriticalPoint{landscape::critical_point(typed, indices, weights, options)};
  };
  return without_gil([&] { return std::visit(run, M.typed); });
}

AnyComparison compare_landscapes(const AnyOperator& M, const AnyOperator& Y, Index r,
                                 const landscape::Options& options) {
  const auto run = [&]<class T>(const Operator<T>& typed) {
    return AnyComparison{landscape::compare(typed, Y.as<T>(), r, options)};
  };
  return without_gil([&] { return std::visit(run, M.typed); });
}

void bind_claims(nb::module_& module) {
  nb::class_<landscape::Inequality>(module, "Inequality")
      .def_ro("name", &landscape::Inequality::name)
      .def_ro("statement", &landscape::Inequality::statement)
      .def_ro("left", &landscape::Inequality::left)
      .def_ro("right", &landscape::Inequality::right)
      .def_ro("holds", &landscape::Inequality::holds);
  nb::class_<landscape::Deviation>(module, "Deviation")
      .def_ro("at_minimum", &landscape::Deviation::at_minimum)
      .def_ro("sharp", &landscape::Deviation::sharp)
      .def_ro("paper", &landscape::Deviation::paper);
  nb::class_<landscape::Match>(module, "Match")
      .def_ro("indices", &landscape::Match::indices)
      .def_ro("distance", &landscape::Match::distance)
      .def_ro("population_curvature", &landscape::Match::population_curvature)
      .def_ro("empirical_curvature", &landscape::Match::empirical_curvature);
}

void bind_landscape_results(nb::module_& module) {
  ResultClass<AnyClassification>(module, "Classification")
      .field("region", [](auto& found) { return name(found.region); })
      .field(MEMBER(message))
      .field(MEMBER(cost))
      .field(MEMBER(gradient_norm))
      .field(MEMBER(curvature))
      .field(MEMBER(curvature_error))
      .field(MEMBER(values))
      .field(MEMBER(gap))
      .field(MEMBER(epsilon))
      .field(MEMBER(eta))
      .field(MEMBER(indices))
      .field(MEMBER(distance))
      .field(MEMBER(bounds))
      .field("escape", [](auto& found) { return unless_empty(std::move(found.escape)); })
      .field(MEMBER(report));
  ResultClass<AnyCriticalPoint>(module, "CriticalPoint")
      .field(MEMBER(message))
      .field(MEMBER(vectors))
      .field(MEMBER(values))
      .field(MEMBER(cost))
      .field(MEMBER(gap))
      .field(MEMBER(hessian_spectrum))
      .field(MEMBER(complete))
      .field(MEMBER(morse_index))
      .field(MEMBER(report));
  ResultClass<AnyComparison>(module, "Comparison")
      .field(MEMBER(message))
      .field(MEMBER(noise))
      .field(MEMBER(shift))
      .field(MEMBER(gap))
      .field(MEMBER(epsilon))
      .field(MEMBER(eta))
      .field(MEMBER(gradient_deviation))
      .field(MEMBER(hessian_deviation))
      .field(MEMBER(conditions))
      .field(MEMBER(matches))
      .field(MEMBER(distance))
      .field(MEMBER(subspace_distance))
      .field(MEMBER(paper_bound))
      .field(MEMBER(davis_kahan_bound))
      .field(MEMBER(population_minimum))
      .field(MEMBER(empirical_minimum))
      .field(MEMBER(report));
}

void bind_landscape(nb::module_& module) {
  options_class<landscape::Options>(module, "Options");
  bind_claims(module);
  bind_landscape_results(module);
  module.def("classify", classify_point);
  module.def("critical_point", find_critical_point);
  module.def("compare", compare_landscapes);
}

const Submodule landscape_submodule("landscape", bind_landscape);

}  // namespace
}  // namespace eigenscape::binding
