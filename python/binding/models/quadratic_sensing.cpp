#include "../estimate.hpp"
#include "eigenscape/sensing.hpp"

namespace eigenscape::binding {
namespace {

Fitted<AnyResult<LowRank>> fit_quadratic_sensing(const AnyOperator& A, const AnyVector& y,
                                                 std::optional<Index> rank,
                                                 const FitOptions& options,
                                                 const AnyIntensityOptions& given) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        const auto data = span_of<Real<T>>(y);
        const IntensityOptions<T> model = given.as<T>();
        return fitted<AnyResult<LowRank>>(
            without_gil([&] { return quadratic_sensing(typed, data, rank, options, model); }));
      },
      A.typed);
}

void bind_quadratic_sensing(nb::module_& module) {
  module.def("quadratic_sensing", fit_quadratic_sensing);
}

const Submodule quadratic_sensing_submodule("quadratic_sensing", bind_quadratic_sensing);

}  // namespace
}  // namespace eigenscape::binding
