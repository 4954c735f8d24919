#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <chrono>

#include "eigenscape/eigenpairs.hpp"
#include "module.hpp"

namespace eigenscape::binding {
namespace {

nb::tuple to_python(const Progress& progress) {
  return nb::make_tuple(progress.products, progress.seconds, progress.converged, progress.excess,
                        progress.certifying);
}

nb::dict to_python(const Report& report) {
  nb::list history;
  for (const Progress& progress : report.history) {
    history.append(to_python(progress));
  }
  nb::dict fields;
  fields["status"] = name(report.status);
  fields["message"] = report.message;
  fields["method"] = report.method;
  fields["products"] = report.products;
  fields["passes"] = report.passes;
  fields["seconds"] = report.seconds;
  fields["history"] = history;
  return fields;
}

template <class T>
nb::dict to_python(Certificate<T> certificate) {
  nb::dict fields;
  fields["verdict"] = name(certificate.verdict);
  fields["message"] = certificate.message;
  fields["values"] = to_numpy(std::move(certificate.values));
  fields["residuals"] = to_numpy(std::move(certificate.residuals));
  fields["next_estimate"] = certificate.next_estimate;
  fields["next_bound"] = certificate.next_bound;
  fields["value_errors"] = to_numpy(std::move(certificate.value_errors));
  fields["vector_errors"] = to_numpy(std::move(certificate.vector_errors));
  fields["subspace_error"] = certificate.subspace_error;
  fields["failure_probability"] = certificate.failure_probability;
  fields["escape"] =
      certificate.escape.cols() > 0 ? to_numpy(std::move(certificate.escape)) : nb::none();
  fields["products"] = certificate.products;
  return fields;
}

template <class T>
nb::dict to_python(Eigenpairs<T> pairs) {
  nb::dict fields;
  fields["values"] = to_numpy(std::move(pairs.values));
  fields["vectors"] = to_numpy(std::move(pairs.vectors));
  fields["residuals"] = to_numpy(std::move(pairs.residuals));
  fields["resolved"] = pairs.resolved;
  fields["certificate"] =
      pairs.certificate ? nb::object(to_python(*std::move(pairs.certificate))) : nb::none();
  fields["report"] = to_python(pairs.report);
  return fields;
}

/// Lets Ctrl-C through. Taking the GIL can mean a wait, so it looks only now and then.
std::function<void()> signal_poll() {
  using Clock = std::chrono::steady_clock;
  return [last = Clock::now()]() mutable {
    if (Clock::now() - last > std::chrono::milliseconds(100)) {
      const nb::gil_scoped_acquire acquired;
      if (PyErr_CheckSignals() != 0) {
        throw nb::python_error();
      }
      last = Clock::now();
    }
  };
}

/// The options that both calls share. `given` must outlive them.
template <class Options>
Options shared_options(const nb::dict& given) {
  Options options;
  options.which = static_cast<Which>(nb::cast<int>(given["which"]));
  options.tol = nb::cast<std::optional<double>>(given["tol"]);
  options.seed = nb::cast<std::uint64_t>(given["seed"]);
  options.failure_probability = nb::cast<double>(given["failure_probability"]);
  options.max_products = nb::cast<std::optional<Index>>(given["max_products"]);
  options.time_limit = nb::cast<std::optional<double>>(given["time_limit"]);
  options.poll = signal_poll();
  if (const nb::handle callback = given["callback"]; !callback.is_none()) {
    options.callback = [callback](const Progress& progress) {
      const nb::gil_scoped_acquire acquired;
      return nb::cast<bool>(callback(to_python(progress)));
    };
  }
  return options;
}

nb::dict solve(const AnyOperator& A, Index k, const std::optional<AnyMatrix>& start, bool certify,
               int method, const nb::dict& shared) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        auto options = shared_options<EigenpairOptions<T>>(shared);
        options.start = start ? view_of<T>(*start) : MatrixRef<T>{};
        options.certify = certify;
        options.method = static_cast<Method>(method);
        return to_python(without_gil([&] { return eigenpairs(typed, k, options); }));
      },
      A.typed);
}

nb::dict judge(const AnyOperator& A, const AnyMatrix& vectors, const nb::dict& shared) {
  const auto options = shared_options<CertifyOptions>(shared);
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        const MatrixRef<T> X = view_of<T>(vectors);
        return to_python(without_gil([&] { return certify(typed, X, options); }));
      },
      A.typed);
}

}  // namespace

void bind_solvers(nb::module_& module) {
  module.def("eigenpairs", solve, nb::arg("A"), nb::arg("k"), nb::arg("start").none(),
             nb::arg("certify"), nb::arg("method"), nb::arg("shared"));
  module.def("certify", judge);
}

}  // namespace eigenscape::binding
