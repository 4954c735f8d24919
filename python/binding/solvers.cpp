// `eigenpairs`, `svd`, `certify`, `count` and `factorise`.
#include "results.hpp"
#include "solver_options.hpp"

namespace eigenscape::binding {
namespace {

/// What is wanted is a number of pairs, or a band.
template <class Wanted>
AnyResult<Eigenpairs> solve_eigenpairs(const AnyOperator& A, Wanted wanted,
                                       const AnyEigenpairOptions& given) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        EigenpairOptions<T> options;
        given.fill(options);
        return AnyResult<Eigenpairs>{
            without_gil([&] { return eigenpairs(typed, wanted, options); })};
      },
      A.typed);
}

std::optional<Index> count_band(const AnyOperator& A, Band band, const AnyFactorOptions& given) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        const FactorOptions<T> options = given.typed<T>();
        return without_gil([&] { return count(typed, band, options); });
      },
      A.typed);
}

std::optional<AnyOperator> keep_factors(const AnyOperator& A, double near,
                                        const AnyFactorOptions& given) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        const FactorOptions<T> options = given.typed<T>();
        const auto inverse = without_gil([&] { return factorise(typed, near, options); });
        return inverse ? std::optional(AnyOperator{A.device, *inverse}) : std::nullopt;
      },
      A.typed);
}

AnyResult<Svd> solve_svd(const AnyOperator& A, Index k, const AnySvdOptions& given) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        SvdOptions<T> options;
        given.fill(options);
        return AnyResult<Svd>{without_gil([&] { return svd(typed, k, options); })};
      },
      A.typed);
}

AnyResult<Certificate> certify_vectors(const AnyOperator& A, const AnyMatrix& vectors,
                                       const AnyCertifyOptions& given) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        CertifyOptions<T> options;
        given.fill(options);
        const MatrixRef<T> X = view_of<T>(vectors);
        return AnyResult<Certificate>{without_gil([&] { return certify(typed, X, options); })};
      },
      A.typed);
}

void bind_solver_options(nb::module_& module) {
  nb::enum_<Which>(module, "Which")
      .value("largest", Which::largest)
      .value("smallest", Which::smallest)
      .value("magnitude", Which::magnitude);
  nb::enum_<Method>(module, "Method")
      .value("auto", Method::automatic)
      .value("lanczos", Method::lanczos)
      .value("lobpcg", Method::lobpcg)
      .value("direct", Method::direct)
      .value("gradient", Method::gradient)
      .value("riemannian_cg", Method::riemannian_cg)
      .value("trust_region", Method::trust_region);
  options_class<AnySolverOptions>(module, "SolverOptions")
      .def_rw("which", &AnySolverOptions::which)
      .def_rw("failure_probability", &AnySolverOptions::failure_probability);
  polling_class<AnyCertifyOptions, AnySolverOptions>(module, "CertifyOptions")
      .def_rw("near", &AnyCertifyOptions::near)
      .def_rw("mass", &AnyCertifyOptions::mass)
      .def_rw("inverse", &AnyCertifyOptions::inverse);
  polling_class<AnyEigenpairOptions, AnyCertifyOptions>(module, "EigenpairOptions")
      .def_rw("preconditioner", &AnyEigenpairOptions::preconditioner)
      .def_rw("start", &AnyEigenpairOptions::start)
      .def_rw("certify", &AnyEigenpairOptions::certify)
      .def_rw("method", &AnyEigenpairOptions::method)
      .def_rw("output", &AnyEigenpairOptions::output);
  polling_class<AnyFactorOptions>(module, "FactorOptions")
      .def_rw("mass", &AnyFactorOptions::mass)
      .def_rw("time_limit", &AnyFactorOptions::time_limit);
  nb::class_<Band>(module, "Band").def(nb::init<double, double>());
  polling_class<AnySvdOptions, AnySolverOptions>(module, "SvdOptions")
      .def_rw("start", &AnySvdOptions::start)
      .def_rw("certify", &AnySvdOptions::certify)
      .def_rw("left_output", &AnySvdOptions::left_output)
      .def_rw("right_output", &AnySvdOptions::right_output);
}

}  // namespace

void bind_solvers(nb::module_& module) {
  bind_solver_options(module);
  module.def("eigenpairs", solve_eigenpairs<Index>);
  module.def("band_pairs", solve_eigenpairs<Band>);
  module.def("count", count_band);
  module.def("factorise", keep_factors);
  module.def("svd", solve_svd);
  module.def("certify", certify_vectors);
}

}  // namespace eigenscape::binding
