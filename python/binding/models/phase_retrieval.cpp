#include "../estimate.hpp"
#include "eigenscape/sensing.hpp"

namespace eigenscape::binding {
namespace {

Fitted<Array> fit_phase_retrieval(const AnyOperator& A, const AnyVector& y,
                                  const FitOptions& options, const AnyIntensityOptions& given) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        const auto data = span_of<Real<T>>(y);
        const IntensityOptions<T> model = given.as<T>();
        return fitted<Array>(
            without_gil([&] { return phase_retrieval(typed, data, options, model); }));
      },
      A.typed);
}

void bind_phase_retrieval(nb::module_& module) {
  module.def("phase_retrieval", fit_phase_retrieval);
}

const Submodule phase_retrieval_submodule("phase_retrieval", bind_phase_retrieval);

}  // namespace
}  // namespace eigenscape::binding
