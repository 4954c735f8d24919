// The classes of the solvers' results.
#include "results.hpp"

namespace eigenscape::binding {
namespace {

void bind_report(nb::module_& module) {
  nb::class_<Progress>(module, "Progress")
      .def_ro("products", &Progress::products)
      .def_ro("seconds", &Progress::seconds)
      .def_ro("converged", &Progress::converged)
      .def_ro("excess", &Progress::excess)
      .def_ro("certifying", &Progress::certifying);
  nb::class_<Report>(module, "Report")
      .def_prop_ro("status", [](const Report& report) { return name(report.status); })
      .def_ro("message", &Report::message)
      .def_ro("method", &Report::method)
      .def_ro("products", &Report::products)
      .def_ro("passes", &Report::passes)
      .def_ro("seconds", &Report::seconds)
      .def_prop_ro("history", [](const Report& report) {
        std::vector<std::array<double, 5>> table;  // `_results.py` unpacks it.
        table.reserve(report.history.size());
        for (const auto& [products, seconds, converged, excess, certifying] : report.history) {
          table.push_back({static_cast<double>(products), seconds, static_cast<double>(converged),
                           excess, certifying ? 1.0 : 0.0});
        }
        return nb::bytes(table.data(), table.size() * sizeof(table[0]));
      });
}

void bind_certificate(nb::module_& module) {
  ResultClass<AnyResult<Certificate>>(module, "Certificate")
      .field("verdict", [](auto& certificate) { return name(certificate.verdict); })
      .field(MEMBER(message))
      .field(MEMBER(values))
      .field(MEMBER(residuals))
      .field(MEMBER(next_estimate))
      .field(MEMBER(next_bound))
      .field(MEMBER(value_errors))
      .field(MEMBER(vector_errors))
      .field(MEMBER(subspace_error))
      .field(MEMBER(failure_probability))
      .field(MEMBER(products))
      .field("escape",
             [](auto& certificate) { return unless_empty(std::move(certificate.escape)); });
}

void bind_path(nb::module_& module) {
  ResultClass<AnyResult<Path>>(module, "Path")
      .field(MEMBER(costs))
      .field(MEMBER(gradient_norms))
      .field(MEMBER(escapes))
      .field("points", [](auto& path) {
        std::vector<Array> points;
        points.reserve(path.points.size());
        for (auto& point : path.points) {
          points.push_back(to_numpy(std::move(point)));
        }
        return points;
      });
}

/// With the fields that eigenpairs and singular triplets share.
template <template <class> class Spectrum>
ResultClass<AnyResult<Spectrum>> spectrum_class(nb::module_& module, const char* name) {
  return ResultClass<AnyResult<Spectrum>>(module, name)
      .field(MEMBER(values))
      .field(MEMBER(residuals))
      .field(MEMBER(converged))
      .field(MEMBER(resolved))
      .field(MEMBER(certificate))
      .field(MEMBER(report))
      .field(MEMBER(lost));
}

}  // namespace

void bind_results(nb::module_& module) {
  bind_report(module);
  bind_certificate(module);
  bind_path(module);
  spectrum_class<Eigenpairs>(module, "Eigenpairs").field(MEMBER(vectors)).field(MEMBER(path));
  spectrum_class<Svd>(module, "Svd").field(MEMBER(left)).field(MEMBER(right));
}

}  // namespace eigenscape::binding
