// Options as classes whose fields Python sets.
#pragma once

#include <chrono>

#include "eigenscape/report.hpp"
#include "module.hpp"

namespace eigenscape::binding {

/// Lets Ctrl-C through. Taking the GIL can mean a wait, so it looks only now and then.
inline std::function<void()> signal_poll() {
  using Clock = std::chrono::steady_clock;
  return [last = Clock::now()]() mutable {
    if (Clock::now() - last > std::chrono::milliseconds(100)) {
      const WithGil acquired;
      if (PyErr_CheckSignals() != 0) {
        throw nb::python_error();
      }
      last = Clock::now();
    }
  };
}

using StepCallback = std::function<bool(const Progress&)>;

/// Python's function, which nanobind would copy and call through its own guard of the GIL.
inline StepCallback with_gil(StepCallback function) {
  return [shared = std::make_shared<StepCallback>(std::move(function))](const Progress& step) {
    const WithGil acquired;
    return (*shared)(step);
  };
}

/// The class of a struct that has a `poll`. It starts from the struct's defaults, and heeds Ctrl-C.
template <class Options, class... Base>
nb::class_<Options, Base...> polling_class(nb::module_& module, const char* name) {
  return nb::class_<Options, Base...>(module, name).def("__init__", [](Options* made) {
    new (made) Options{};
    made->poll = signal_poll();
  });
}

/// The same, with the fields that every run has.
template <class Options>
nb::class_<Options> options_class(nb::module_& module, const char* name) {
  return polling_class<Options>(module, name)
      .def_rw("tol", &Options::tol)
      .def_rw("seed", &Options::seed)
      .def_rw("max_products", &Options::max_products)
      .def_rw("time_limit", &Options::time_limit)
      .def_prop_rw(
          "callback", [](const Options& options) { return options.callback; },
          [](Options& options, StepCallback given) {
            options.callback = with_gil(std::move(given));
          });
}

}  // namespace eigenscape::binding
