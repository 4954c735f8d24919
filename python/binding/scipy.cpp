// SciPy's solvers.
#include "eigenscape/scipy.hpp"

#include "results.hpp"
#include "solver_options.hpp"

namespace eigenscape::binding {
namespace {

struct AnyEigshOptions : AnyEigenpairOptions {
  double gain = 1;
  double offset = 0;
  bool may_iterate = false;
  std::optional<AnyOperator> mass_inverse;
  std::optional<Array> excluded;

  template <class T>
  void fill(scipy::EigshOptions<T>& options) const {
    AnyEigenpairOptions::fill(options);
    options.gain = gain;
    options.offset = offset;
    options.may_iterate = may_iterate;
    options.mass_inverse = operand<T>(mass_inverse);
    options.excluded = columns_of<T>(excluded);
  }
};

struct AnySvdsOptions : AnySvdOptions {
  bool starts_on_left = false;

  template <class T>
  void fill(scipy::SvdsOptions<T>& options) const {
    AnySvdOptions::fill(options);
    options.starts_on_left = starts_on_left;
  }
};

AnyResult<Eigenpairs> solve_eigsh(const AnyOperator& A, Index k, const AnyEigshOptions& given) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        scipy::EigshOptions<T> options;
        given.fill(options);
        return AnyResult<Eigenpairs>{without_gil([&] { return scipy::eigsh(typed, k, options); })};
      },
      A.typed);
}

AnyResult<Svd> solve_svds(const AnyOperator& A, Index k, const AnySvdsOptions& given) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        scipy::SvdsOptions<T> options;
        given.fill(options);
        return AnyResult<Svd>{without_gil([&] { return scipy::svds(typed, k, options); })};
      },
      A.typed);
}

AnyResult<Eigenpairs> solve_lobpcg(const AnyOperator& A, Index k, double residual,
                                   const AnyEigshOptions& given) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        scipy::EigshOptions<T> options;
        given.fill(options);
        return AnyResult<Eigenpairs>{
            without_gil([&] { return scipy::lobpcg(typed, k, residual, options); })};
      },
      A.typed);
}

AnyOperator centred_operator(const AnyOperator& X) {
  AnyOperator result = X;
  std::visit(
      [&]<class T>(const Operator<T>& typed) {
        if constexpr (std::floating_point<T>) {
          result.typed = scipy::centred(typed);
        } else {
          throw InvalidArgument("only real samples are centred.");
        }
      },
      X.typed);
  return result;
}

void bind_scipy(nb::module_& module) {
  polling_class<AnyEigshOptions, AnyEigenpairOptions>(module, "EigshOptions")
      .def_rw("gain", &AnyEigshOptions::gain)
      .def_rw("offset", &AnyEigshOptions::offset)
      .def_rw("may_iterate", &AnyEigshOptions::may_iterate)
      .def_rw("mass_inverse", &AnyEigshOptions::mass_inverse)
      .def_rw("excluded", &AnyEigshOptions::excluded);
  polling_class<AnySvdsOptions, AnySvdOptions>(module, "SvdsOptions")
      .def_rw("starts_on_left", &AnySvdsOptions::starts_on_left);
  module.def("eigsh", solve_eigsh);
  module.def("svds", solve_svds);
  module.def("lobpcg", solve_lobpcg);
  module.def("centred", centred_operator);
}

const Submodule scipy_submodule("scipy", bind_scipy);

}  // namespace
}  // namespace eigenscape::binding
