#include "module.hpp"

#include <nanobind/stl/string_view.h>

#include "eigenscape/matrix_market.hpp"
#include "eigenscape/runtime.hpp"

namespace eigenscape::binding {
namespace {

template <class T>
nb::tuple parse_as(std::string_view contents, bool is_dense) {
  auto A = without_gil([&] { return eigenscape::parse_matrix_market<T>(contents); });
  return nb::make_tuple(to_numpy(std::move(A.values)), to_numpy(std::move(A.indices)),
                        to_numpy(std::move(A.offsets)), nb::make_tuple(A.rows, A.cols), is_dense);
}

nb::tuple parse_matrix_market(const nb::bytes& bytes) {
  const std::string_view contents(bytes.c_str(), bytes.size());
  const MatrixMarketHeader header = parse_matrix_market_header(contents);
  return header.is_complex ? parse_as<std::complex<double>>(contents, header.is_dense)
                           : parse_as<double>(contents, header.is_dense);
}

void use_lapack_capsules(const nb::capsule& dsyevd, const nb::capsule& zheevd) {
  use_lapack({reinterpret_cast<decltype(Lapack::dsyevd)>(dsyevd.data()),
              reinterpret_cast<decltype(Lapack::zheevd)>(zheevd.data())});
}

}  // namespace
}  // namespace eigenscape::binding

NB_MODULE(_core, module) {
  using namespace eigenscape;
  // A traceback that is alive at exit may still hold an operator.
  nanobind::set_leak_warnings(false);
  binding::bind_operators(module);
  binding::bind_mpi(module);
  binding::bind_solvers(module);
  binding::bind_batch(module);
  binding::bind_landscape(module);
  binding::bind_models(module);
  binding::bind_analyses(module);
  binding::bind_fits(module);
  module.def("parse_matrix_market", binding::parse_matrix_market);
  module.def("use_lapack", binding::use_lapack_capsules);
  module.def("require_memory", require_memory);
  module.def("instruction_set", instruction_set);
  module.def("thread_count", thread_count);
}
