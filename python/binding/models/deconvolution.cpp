#include "eigenscape/deconvolution.hpp"

#include "../estimate.hpp"

namespace eigenscape::binding {
namespace {

using AnyDeconvolution = ResultOf<Deconvolution<double>, Deconvolution<std::complex<double>>>;

Fitted<AnyDeconvolution> fit_deconvolution(const AnyVector& y, const AnyMatrix& code, Index taps,
                                           const FitOptions& options) {
  const auto fit = [&]<class T>(T) {
    const auto samples = span_of<T>(y);
    const auto columns = view_of<T>(code);
    return fitted<AnyDeconvolution>(
        without_gil([&] { return blind_deconvolution<T>(samples, columns, taps, options); }));
  };
  return y.dtype() == nb::dtype<double>() ? fit(double{}) : fit(std::complex<double>{});
}

void bind_deconvolution(nb::module_& module) {
  ResultClass<AnyDeconvolution>(module, "Deconvolution")
      .field(MEMBER(kernel))
      .field(MEMBER(message));
  module.def("blind_deconvolution", fit_deconvolution);
}

const Submodule deconvolution_submodule("deconvolution", bind_deconvolution);

}  // namespace
}  // namespace eigenscape::binding
