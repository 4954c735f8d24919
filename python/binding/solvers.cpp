#include "eigenscape/eigenpairs.hpp"
#include "runs.hpp"

namespace eigenscape::binding {
namespace {

template <class T>
nb::dict to_python(Certificate<T> certificate) {
  nb::dict fields;
  fields["verdict"] = name(certificate.verdict);
  fields["message"] = certificate.message;
  fields["values"] = to_numpy(std::move(certificate.values));
  fields["residuals"] = to_numpy(std::move(certificate.residuals));
  fields["next_estimate"] = certificate.next_estimate;
  fields["next_bound"] = certificate.next_bound;
  fields["value_errors"] = to_numpy(std::move(certificate.value_errors));
  fields["vector_errors"] = to_numpy(std::move(certificate.vector_errors));
  fields["subspace_error"] = certificate.subspace_error;
  fields["failure_probability"] = certificate.failure_probability;
  fields["escape"] =
      certificate.escape.cols() > 0 ? to_numpy(std::move(certificate.escape)) : nb::none();
  fields["products"] = certificate.products;
  return fields;
}

template <class T>
nb::dict to_python(Path<T> path) {
  nb::list points;
  for (Matrix<T>& point : path.points) {
    points.append(to_numpy(std::move(point)));
  }
  nb::dict fields;
  fields["costs"] = to_numpy(std::move(path.costs));
  fields["gradient_norms"] = to_numpy(std::move(path.gradient_norms));
  fields["escapes"] = path.escapes;
  fields["points"] = points;
  return fields;
}

template <class T>
nb::dict to_python(Eigenpairs<T> pairs) {
  nb::dict fields;
  fields["values"] = to_numpy(std::move(pairs.values));
  fields["vectors"] = to_numpy(std::move(pairs.vectors));
  fields["residuals"] = to_numpy(std::move(pairs.residuals));
  fields["resolved"] = pairs.resolved;
  fields["certificate"] =
      pairs.certificate ? nb::object(to_python(*std::move(pairs.certificate))) : nb::none();
  fields["report"] = report_fields(pairs.report);
  fields["path"] = pairs.path ? nb::object(to_python(*std::move(pairs.path))) : nb::none();
  return fields;
}

/// The options that both calls share. `given` must outlive them.
template <class Options>
Options shared_options(const nb::dict& given) {
  auto options = run_options<Options>(given);
  options.which = static_cast<Which>(nb::cast<int>(given["which"]));
  options.failure_probability = nb::cast<double>(given["failure_probability"]);
  return options;
}

nb::dict solve(const AnyOperator& A, Index k, const std::optional<AnyMatrix>& start, bool certify,
               int method, const nb::dict& shared) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        auto options = shared_options<EigenpairOptions<T>>(shared);
        options.start = start ? view_of<T>(*start) : MatrixRef<T>{};
        options.certify = certify;
        options.method = static_cast<Method>(method);
        return to_python(without_gil([&] { return eigenpairs(typed, k, options); }));
      },
      A.typed);
}

nb::dict judge(const AnyOperator& A, const AnyMatrix& vectors, const nb::dict& shared) {
  const auto options = shared_options<CertifyOptions>(shared);
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        const MatrixRef<T> X = view_of<T>(vectors);
        return to_python(without_gil([&] { return certify(typed, X, options); }));
      },
      A.typed);
}

}  // namespace

void bind_solvers(nb::module_& module) {
  module.def("eigenpairs", solve, nb::arg("A"), nb::arg("k"), nb::arg("start").none(),
             nb::arg("certify"), nb::arg("method"), nb::arg("shared"));
  module.def("certify", judge);
}

}  // namespace eigenscape::binding
