// The classes that the models share.
#include "estimate.hpp"

namespace eigenscape::binding {
namespace {

void bind_fit_options(nb::module_& module) {
  nb::enum_<Surrogate>(module, "Surrogate")
      .value("improved", Surrogate::improved)
      .value("plain", Surrogate::plain);
  nb::enum_<Noise>(module, "Noise")
      .value("unknown", Noise::unknown)
      .value("gaussian", Noise::gaussian)
      .value("poisson", Noise::poisson);
  options_class<FitOptions>(module, "FitOptions")
      .def_rw("surrogate", &FitOptions::surrogate)
      .def_rw("error_bar", &FitOptions::error_bar)
      .def_rw("bounds_warm_start", &FitOptions::bounds_warm_start)
      .def_rw("refine", &FitOptions::refine)
      .def_rw("certify", &FitOptions::certify);
  nb::class_<AnyIntensityOptions>(module, "IntensityOptions")
      .def(nb::init<>())
      .def_rw("noise", &AnyIntensityOptions::noise)
      .def_rw("start", &AnyIntensityOptions::start);
}

}  // namespace

void bind_estimate(nb::module_& module) {
  bind_fit_options(module);
  nb::class_<ErrorBar>(module, "ErrorBar")
      .def_ro("bound", &ErrorBar::bound)
      .def_ro("solution_bound", &ErrorBar::solution_bound)
      .def_ro("recoverable", &ErrorBar::recoverable)
      .def_ro("gap_resolved", &ErrorBar::gap_resolved)
      .def_ro("message", &ErrorBar::message)
      .def_ro("products", &ErrorBar::products)
      .def_ro("seconds", &ErrorBar::seconds);
  nb::class_<Significance>(module, "Significance")
      .def_ro("count", &Significance::count)
      .def_ro("bounds", &Significance::bounds)
      .def_ro("gaps_resolved", &Significance::gaps_resolved)
      .def_ro("span", &Significance::span);
  nb::class_<FitReport, Report>(module, "FitReport")
      .def_ro("misfit", &FitReport::misfit)
      .def_ro("recovered", &FitReport::recovered)
      .def_ro("iterations", &FitReport::iterations)
      .def_ro("notices", &FitReport::notices);
  nb::class_<AnyFit>(module, "Fit")
      .def_ro("spectral", &AnyFit::spectral)
      .def_ro("report", &AnyFit::report)
      .def_ro("error_bar", &AnyFit::error_bar);
  ResultClass<AnyResult<LowRank>>(module, "LowRank").field(MEMBER(left)).field(MEMBER(right));
}

}  // namespace eigenscape::binding
