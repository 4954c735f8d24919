#include "eigenscape/figures.hpp"
#include "runs.hpp"

namespace eigenscape::binding {
namespace {

using landscape::Model;

template <class Entry>
nb::object copied(std::span<const Entry> entries) {
  return to_numpy(std::vector(entries.begin(), entries.end()));
}

/// The design is a read-only view of the surrogate's data, and keeps that alive.
template <class T>
nb::dict to_python(landscape::Simulation<T> simulation) {
  const nb::object surrogate = nb::cast(AnyOperator{{}, simulation.surrogate});
  nb::dict fields;
  fields["population"] = AnyOperator{{}, simulation.population};
  fields["surrogate"] = surrogate;
  fields["size"] = simulation.surrogate.rows();
  fields["shift"] = simulation.shift;
  if (const MatrixRef<T> design = simulation.design; design.data != nullptr) {
    fields["design"] =
        nb::ndarray<nb::numpy, const T>(
            design.data, {static_cast<std::size_t>(design.rows * design.cols)}, surrogate)
            .cast();
  }
  if (const auto& seen = simulation.observed; seen.rows > 0) {
    fields["observed"] =
        nb::make_tuple(copied(seen.values), copied(seen.indices), copied(seen.offsets));
  } else {
    fields["measurements"] = to_numpy(std::move(simulation.measurements));
  }
  return fields;
}

nb::dict simulate(int model, const AnyMatrix& factor, std::optional<Index> m,
                  std::optional<double> p, std::uint64_t seed, bool design) {
  const landscape::SimulationOptions options{m, p, seed, design, signal_poll()};
  return with_scalar(factor.dtype(), [&]<class T>(T) {
    return to_python(without_gil([&] {
      return landscape::simulate<T>(static_cast<Model>(model), view_of<T>(factor), options);
    }));
  });
}

double sample_size(int model, const AnyMatrix& factor, std::optional<double> delta) {
  return with_scalar(factor.dtype(), [&]<class T>(T) {
    return landscape::sample_size<T>(static_cast<Model>(model), view_of<T>(factor), delta);
  });
}

nb::tuple to_python(landscape::Trend trend) {
  return nb::make_tuple(to_numpy(std::move(trend.means)),
                        to_numpy(std::move(trend.standard_errors)), trend.slope);
}

template <auto experiment>
nb::tuple sweep(int model, std::uint64_t seed, Index trials) {
  landscape::Sweep found = without_gil([&] {
    return experiment(static_cast<Model>(model), {seed, trials, signal_poll()});
  });
  return nb::make_tuple(to_numpy(std::move(found.settings)), to_python(found.distance),
                        to_python(found.subspace_distance), found.noise_slope, found.noise_factor);
}

}  // namespace

void bind_models(nb::module_& module) {
  module.def("simulate", simulate, nb::arg("model"), nb::arg("factor"), nb::arg("m").none(),
             nb::arg("p").none(), nb::arg("seed"), nb::arg("design"));
  module.def("sample_size", sample_size, nb::arg("model"), nb::arg("factor"),
             nb::arg("delta").none());
  module.def("sphere_example", [](int model, std::uint64_t seed) {
    return to_python(landscape::sphere_example(static_cast<Model>(model), seed));
  });
  module.def("sphere_costs", [](const AnyMatrix& M, const AnyMatrix& points) {
    return to_numpy(
        landscape::sphere_costs(Operator<double>(view_of<double>(M)), view_of<double>(points)));
  });
  module.def("sweep_samples", sweep<landscape::sweep_samples>);
  module.def("sweep_gap", sweep<landscape::sweep_gap>);
}

}  // namespace eigenscape::binding
