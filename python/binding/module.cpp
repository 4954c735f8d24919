#include "module.hpp"

#include "eigenscape/matrix_market.hpp"
#include "eigenscape/runtime.hpp"

namespace eigenscape::binding {
namespace {

/// The values, indices and offsets of compressed rows; the shape; and whether the file is dense.
using Parsed = std::tuple<Array, Array, Array, std::pair<Index, Index>, bool>;

template <class T>
Parsed parse_as(std::string_view contents, bool is_dense) {
  auto A = without_gil([&] { return eigenscape::parse_matrix_market<T>(contents); });
  return {to_numpy(std::move(A.values)), to_numpy(std::move(A.indices)),
          to_numpy(std::move(A.offsets)), std::pair(A.rows, A.cols), is_dense};
}

Parsed parse_matrix_market(const nb::bytes& bytes) {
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

void Submodule::bind_all(nb::module_& core) {
  for (const Submodule* each = last_; each != nullptr; each = each->previous_) {
    nb::module_ module = core.def_submodule(each->name_);
    each->bind_(module);
  }
}

}  // namespace eigenscape::binding

NB_MODULE(_core, module) {
  using namespace eigenscape;
  // A traceback that is alive at exit may still hold an operator.
  nanobind::set_leak_warnings(false);
  binding::bind_operators(module);
  binding::bind_mpi(module);
  binding::bind_results(module);
  binding::bind_solvers(module);
  binding::bind_estimate(module);
  binding::Submodule::bind_all(module);
  module.def("parse_matrix_market", binding::parse_matrix_market);
  module.def("use_lapack", binding::use_lapack_capsules);
  module.def("require_memory", require_memory);
  module.def("instruction_set", instruction_set);
  module.def("thread_count", thread_count);
}
