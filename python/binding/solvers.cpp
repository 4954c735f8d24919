#include "eigenscape/scipy.hpp"
#include "options.hpp"
#include "results.hpp"

namespace eigenscape::binding {
namespace {

nb::dict solve_eigenproblem(const AnyOperator& A, Index k, const nb::dict& given) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        const auto options = eigenpair_options<T, EigenpairOptions<T>>(given);
        return as_fields(without_gil([&] { return eigenpairs(typed, k, options); }));
      },
      A.typed);
}

nb::dict solve_for_scipy(const AnyOperator& A, Index k, const nb::dict& given) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        auto task = eigenpair_options<T, scipy::EigshOptions<T>>(given);
        task.gain = nb::cast<double>(given["gain"]);
        task.offset = nb::cast<double>(given["offset"]);
        task.may_iterate = nb::cast<bool>(given["may_iterate"]);
        task.mass_inverse = operand<T>(given["mass_inverse"]);
        task.excluded = columns<T>(given["excluded"]);
        return as_fields(without_gil([&] { return scipy::eigsh(typed, k, task); }));
      },
      A.typed);
}

nb::dict solve_singular(const AnyOperator& A, Index k, const nb::dict& given) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        scipy::SvdsOptions<T> task{solving_options<T, SvdOptions<T>>(given),
                                   nb::cast<bool>(given["starts_on_left"])};
        const bool is_drop_in = nb::cast<bool>(given["is_drop_in"]);
        task.left_output = output_of<T>(given["left"]);
        task.right_output = output_of<T>(given["right"]);
        return as_fields(without_gil(
            [&] { return is_drop_in ? scipy::svds(typed, k, task) : svd<T>(typed, k, task); }));
      },
      A.typed);
}

nb::dict judge(const AnyOperator& A, const AnyMatrix& vectors, const nb::dict& given) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        auto options = judging_options<CertifyOptions<T>>(given);
        set_pencil<T>(options, given);
        const MatrixRef<T> X = view_of<T>(vectors);
        return as_fields(without_gil([&] { return certify(typed, X, options); }));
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
