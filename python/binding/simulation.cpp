// Draws of the paper's measurements, and the experiments behind its figures.
#include "eigenscape/figures.hpp"
#include "options.hpp"
#include "results.hpp"

namespace eigenscape::binding {
namespace {

using AnySimulation = AnyResult<landscape::Simulation>;

/// A flat read-only view of the surrogate's data, which it keeps alive.
template <class T>
std::optional<Array> design_of(const landscape::Simulation<T>& draw) {
  if (draw.design.data == nullptr) {
    return std::nullopt;
  }
  const auto size = static_cast<std::size_t>(draw.design.rows * draw.design.cols);
  const nb::object owner = nb::cast(AnyOperator{{}, draw.surrogate});
  return nb::borrow<Array>(nb::ndarray<nb::numpy, const T>(draw.design.data, {size}, owner).cast());
}

/// Copies of the values, indices and offsets of compressed rows.
template <class T>
std::tuple<Array, Array, Array> observed_in(const landscape::Simulation<T>& draw) {
  const auto copied = [](auto span) { return to_numpy(std::vector(span.begin(), span.end())); };
  return {copied(draw.observed.values), copied(draw.observed.indices),
          copied(draw.observed.offsets)};
}

AnySimulation simulate_model(landscape::Model model, const AnyMatrix& factor,
                             const landscape::SimulationOptions& options) {
  return with_scalar(factor.dtype(), [&]<class T>(T) {
    return AnySimulation{
        without_gil([&] { return landscape::simulate<T>(model, view_of<T>(factor), options); })};
  });
}

double needed_samples(landscape::Model model, const AnyMatrix& factor,
                      std::optional<double> delta) {
  return with_scalar(factor.dtype(), [&]<class T>(T) {
    return landscape::sample_size<T>(model, view_of<T>(factor), delta);
  });
}

void bind_figures(nb::module_& module) {
  polling_class<landscape::SweepOptions>(module, "SweepOptions")
      .def_rw("seed", &landscape::SweepOptions::seed)
      .def_rw("trials", &landscape::SweepOptions::trials);
  nb::class_<landscape::Trend>(module, "Trend")
      .def_ro("means", &landscape::Trend::means)
      .def_ro("standard_errors", &landscape::Trend::standard_errors)
      .def_ro("slope", &landscape::Trend::slope);
  nb::class_<landscape::Sweep>(module, "Sweep")
      .def_ro("settings", &landscape::Sweep::settings)
      .def_ro("distance", &landscape::Sweep::distance)
      .def_ro("subspace_distance", &landscape::Sweep::subspace_distance)
      .def_ro("noise_slope", &landscape::Sweep::noise_slope)
      .def_ro("noise_factor", &landscape::Sweep::noise_factor);
  module.def("sphere_example", [](landscape::Model model, std::uint64_t seed) {
    return AnySimulation{landscape::sphere_example(model, seed)};
  });
  module.def("sphere_costs", [](const AnyMatrix& M, const AnyMatrix& points) {
    return to_numpy(
        landscape::sphere_costs(Operator<double>(view_of<double>(M)), view_of<double>(points)));
  });
  module.def("sweep_samples", landscape::sweep_samples, nb::call_guard<WithoutGil>());
  module.def("sweep_gap", landscape::sweep_gap, nb::call_guard<WithoutGil>());
}

void bind_simulation(nb::module_& module) {
  nb::enum_<landscape::Model>(module, "Model")
      .value("matrix_sensing", landscape::Model::matrix_sensing)
      .value("matrix_completion", landscape::Model::matrix_completion)
      .value("phase_retrieval", landscape::Model::phase_retrieval)
      .value("quadratic_sensing", landscape::Model::quadratic_sensing);
  polling_class<landscape::SimulationOptions>(module, "SimulationOptions")
      .def_rw("m", &landscape::SimulationOptions::m)
      .def_rw("p", &landscape::SimulationOptions::p)
      .def_rw("seed", &landscape::SimulationOptions::seed)
      .def_rw("design", &landscape::SimulationOptions::design);
  ResultClass<AnySimulation>(module, "Simulation")
      .field("population",
             [](auto& draw) {
               return AnyOperator{{}, draw.population};
             })
      .field("surrogate",
             [](auto& draw) {
               return AnyOperator{{}, draw.surrogate};
             })
      .field("size", [](auto& draw) { return draw.surrogate.rows(); })
      .field(MEMBER(shift))
      .field("design", [](auto& draw) { return design_of(draw); })
      .field(MEMBER(measurements))
      .field("observed", [](auto& draw) { return observed_in(draw); });
  module.def("simulate", simulate_model);
  module.def("sample_size", needed_samples);
  bind_figures(module);
}

const Submodule simulation_submodule("simulation", bind_simulation);

}  // namespace
}  // namespace eigenscape::binding
