#pragma once

#include <variant>

#include "arrays.hpp"
#include "eigenscape/operator.hpp"

namespace eigenscape::binding {

/// An operator of any scalar type, with the Python objects that it views.
struct AnyOperator {
  nb::object device;  ///< It holds the stream, so it must go last.
  std::variant<Operator<float>, Operator<double>, Operator<std::complex<float>>,
               Operator<std::complex<double>>>
      typed;
  std::vector<AnyMatrix> matrices = {};
  std::vector<AnyVector> vectors = {};
  nb::object source = {};
};

void bind_operators(nb::module_& module);
void bind_mpi(nb::module_& module);
void bind_solvers(nb::module_& module);
void bind_batch(nb::module_& module);
void bind_landscape(nb::module_& module);
void bind_models(nb::module_& module);
void bind_analyses(nb::module_& module);
void bind_fits(nb::module_& module);

template <class Work>
auto without_gil(Work work) {
  const nb::gil_scoped_release released;
  return work();
}

}  // namespace eigenscape::binding
