#include "../estimate.hpp"
#include "eigenscape/sensing.hpp"

namespace eigenscape::binding {
namespace {

Fitted<AnyResult<LowRank>> fit_matrix_sensing(const AnyOperator& A, const AnyVector& y,
                                              std::optional<Index> rank, const FitOptions& options,
                                              const SensingOptions& model) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        const auto data = span_of<T>(y);
        return fitted<AnyResult<LowRank>>(
            without_gil([&] { return matrix_sensing(typed, data, rank, options, model); }));
      },
      A.typed);
}

void bind_matrix_sensing(nb::module_& module) {
  nb::class_<SensingOptions>(module, "SensingOptions")
      .def(nb::init<>())
      .def_rw("rows", &SensingOptions::rows)
      .def_rw("semidefinite", &SensingOptions::semidefinite);
  module.def("matrix_sensing", fit_matrix_sensing);
}

const Submodule matrix_sensing_submodule("matrix_sensing", bind_matrix_sensing);

}  // namespace
}  // namespace eigenscape::binding
