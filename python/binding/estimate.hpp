// What the models' files share.
#pragma once

#include "eigenscape/sensing.hpp"
#include "options.hpp"
#include "results.hpp"

namespace eigenscape::binding {

struct AnyIntensityOptions {
  Noise noise = Noise::unknown;
  std::optional<Array> start;

  template <class T>
  [[nodiscard]] IntensityOptions<T> as() const {
    return {noise, columns_of<T>(start)};
  }
};

/// A `Fit` without its solution, whose type is the model's own.
struct AnyFit {
  std::optional<AnyResult<Eigenpairs>> spectral;
  FitReport report;
  std::optional<ErrorBar> error_bar;
};

/// `Held` is what Python gets of the solution: a `Result`, or else an `Array`.
template <class Held>
using Fitted = std::pair<AnyFit, Held>;

template <class Held, class T, class Solution>
Fitted<Held> fitted(Fit<T, Solution> fit) {
  return {
      AnyFit{to_python(std::move(fit.spectral)), std::move(fit.report), std::move(fit.error_bar)},
      Held{to_python(std::move(fit.solution))}};
}

/// With the fields that the options of every analysis of a data matrix have.
template <class Options>
nb::class_<Options> analysis_options_class(nb::module_& module, const char* name) {
  return options_class<Options>(module, name)
      .def_rw("error_bar", &Options::error_bar)
      .def_rw("certify", &Options::certify);
}

/// The same for its result.
template <class Held>
ResultClass<Held> analysis_class(nb::module_& module, const char* name) {
  return ResultClass<Held>(module, name)
      .field(MEMBER(significance))
      .field(MEMBER(certificate))
      .field(MEMBER(report))
      .field(MEMBER(notices));
}

}  // namespace eigenscape::binding
