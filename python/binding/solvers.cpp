#include "decompose/task.hpp"
#include "options.hpp"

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

/// The fields that eigenpairs and singular triplets share.
template <class Result>
nb::dict common_fields(Result& result) {
  nb::dict fields;
  fields["values"] = to_numpy(std::move(result.values));
  fields["residuals"] = to_numpy(std::move(result.residuals));
  fields["converged"] = result.converged;
  fields["resolved"] = result.resolved;
  fields["certificate"] =
      result.certificate ? nb::object(to_python(*std::move(result.certificate))) : nb::none();
  fields["report"] = report_fields(result.report);
  return fields;
}

template <class T>
nb::dict to_python(Eigenpairs<T> pairs) {
  nb::dict fields = common_fields(pairs);
  fields["vectors"] = to_numpy(std::move(pairs.vectors));
  fields["path"] = pairs.path ? nb::object(to_python(*std::move(pairs.path))) : nb::none();
  return fields;
}

template <class T>
nb::dict to_python(Svd<T> triplets) {
  nb::dict fields = common_fields(triplets);
  fields["left"] = to_numpy(std::move(triplets.left));
  fields["right"] = to_numpy(std::move(triplets.right));
  return fields;
}

nb::dict solve_eigenproblem(const AnyOperator& A, Index k, const nb::dict& given) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        const auto options = eigenpair_options<T, EigenpairOptions<T>>(given);
        return to_python(without_gil([&] { return eigenpairs(typed, k, options); }));
      },
      A.typed);
}

nb::dict solve_for_scipy(const AnyOperator& A, Index k, const nb::dict& given) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        auto task = eigenpair_options<T, detail::Task<T>>(given);
        task.k = k;
        task.gain = nb::cast<double>(given["gain"]);
        task.offset = nb::cast<double>(given["offset"]);
        task.may_iterate = nb::cast<bool>(given["may_iterate"]);
        task.mass_inverse = operand<T>(given["mass_inverse"]);
        task.excluded = columns<T>(given["excluded"]);
        task.is_drop_in = true;
        return to_python(without_gil([&] { return detail::carry_out(typed, task); }));
      },
      A.typed);
}

nb::dict solve_singular(const AnyOperator& A, Index k, const nb::dict& given) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        const detail::SvdTask<T> task{solving_options<T, SvdOptions<T>>(given), k,
                                      nb::cast<bool>(given["starts_on_left"]),
                                      nb::cast<bool>(given["is_drop_in"])};
        return to_python(without_gil([&] { return detail::carry_out(typed, task); }));
      },
      A.typed);
}

nb::dict judge(const AnyOperator& A, const AnyMatrix& vectors, const nb::dict& given) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        auto options = judging_options<CertifyOptions<T>>(given);
        set_pencil<T>(options, given);
        const MatrixRef<T> X = view_of<T>(vectors);
        return to_python(without_gil([&] { return certify(typed, X, options); }));
      },
      A.typed);
}

}  // namespace

void bind_solvers(nb::module_& module) {
  module.def("eigenpairs", solve_eigenproblem);
  module.def("eigsh", solve_for_scipy);
  module.def("svd", solve_singular);
  module.def("certify", judge);
}

}  // namespace eigenscape::binding
