// The options and the report of any run.
#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <chrono>

#include "eigenscape/report.hpp"
#include "module.hpp"

namespace eigenscape::binding {

inline nb::tuple progress_fields(const Progress& progress) {
  return nb::make_tuple(progress.products, progress.seconds, progress.converged, progress.excess,
                        progress.certifying);
}

inline nb::dict report_fields(const Report& report) {
  nb::list history;
  for (const Progress& progress : report.history) {
    history.append(progress_fields(progress));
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

/// Lets Ctrl-C through. Taking the GIL can mean a wait, so it looks only now and then.
inline std::function<void()> signal_poll() {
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

/// `given` must outlive the options.
template <class Options>
Options run_options(const nb::dict& given) {
  Options options;
  options.tol = nb::cast<std::optional<double>>(given["tol"]);
  options.seed = nb::cast<std::uint64_t>(given["seed"]);
  options.max_products = nb::cast<std::optional<Index>>(given["max_products"]);
  options.time_limit = nb::cast<std::optional<double>>(given["time_limit"]);
  options.poll = signal_poll();
  if (const nb::handle callback = given["callback"]; !callback.is_none()) {
    options.callback = [callback](const Progress& progress) {
      const nb::gil_scoped_acquire acquired;
      return nb::cast<bool>(callback(progress_fields(progress)));
    };
  }
  return options;
}

}  // namespace eigenscape::binding
