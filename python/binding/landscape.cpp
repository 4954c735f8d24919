#include "eigenscape/landscape.hpp"

#include "runs.hpp"

namespace eigenscape::binding {
namespace {

using namespace landscape;

using Weights = const std::vector<double>&;

nb::list to_python(const std::vector<Inequality>& inequalities) {
  nb::list all;
  for (const auto& [name, statement, left, right, holds] : inequalities) {
    all.append(nb::make_tuple(name, statement, left, right, holds));
  }
  return all;
}

nb::tuple to_python(const Deviation& deviation) {
  return nb::make_tuple(deviation.at_minimum, deviation.sharp, deviation.paper);
}

template <class Result>
nb::dict common_fields(const Result& result) {
  nb::dict fields;
  fields["message"] = result.message;
  fields["gap"] = result.gap;
  fields["report"] = report_fields(result.report);
  return fields;
}

template <class T>
nb::dict to_python(Classification<T> result) {
  nb::dict fields = common_fields(result);
  fields["region"] = name(result.region);
  fields["cost"] = result.cost;
  fields["gradient_norm"] = result.gradient_norm;
  fields["curvature"] = result.curvature;
  fields["curvature_error"] = result.curvature_error;
  fields["values"] = to_numpy(std::move(result.values));
  fields["epsilon"] = result.epsilon;
  fields["eta"] = result.eta;
  fields["indices"] = nb::tuple(nb::cast(result.indices));
  fields["distance"] = result.distance;
  fields["bounds"] = to_python(result.bounds);
  fields["escape"] = result.escape.cols() > 0 ? to_numpy(std::move(result.escape)) : nb::none();
  return fields;
}

template <class T>
nb::dict to_python(CriticalPoint<T> result) {
  nb::dict fields = common_fields(result);
  fields["vectors"] = to_numpy(std::move(result.vectors));
  fields["values"] = to_numpy(std::move(result.values));
  fields["cost"] = result.cost;
  fields["hessian_spectrum"] = to_numpy(std::move(result.hessian_spectrum));
  fields["complete"] = result.complete;
  fields["morse_index"] = result.morse_index;
  return fields;
}

template <class T>
nb::dict to_python(Comparison<T> result) {
  nb::list matches;
  for (const auto& [indices, distance, population, empirical] : result.matches) {
    matches.append(nb::make_tuple(nb::tuple(nb::cast(indices)), distance, population, empirical));
  }
  nb::dict fields = common_fields(result);
  fields["noise"] = result.noise;
  fields["shift"] = result.shift;
  fields["epsilon"] = result.epsilon;
  fields["eta"] = result.eta;
  fields["gradient_deviation"] = to_python(result.gradient_deviation);
  fields["hessian_deviation"] = to_python(result.hessian_deviation);
  fields["conditions"] = to_python(result.conditions);
  fields["matches"] = matches;
  fields["distance"] = result.distance;
  fields["subspace_distance"] = result.subspace_distance;
  fields["paper_bound"] = result.paper_bound;
  fields["davis_kahan_bound"] = result.davis_kahan_bound;
  fields["population_minimum"] = to_numpy(std::move(result.population_minimum));
  fields["empirical_minimum"] = to_numpy(std::move(result.empirical_minimum));
  return fields;
}

nb::object to_python(double value) { return nb::cast(value); }

template <class Entries>
nb::object to_python(Entries entries) {
  return to_numpy(std::move(entries));
}

/// Returns work(M), which runs without the GIL, with M in its own scalar type.
template <class Work>
nb::object on_operator(const AnyOperator& M, Work work) {
  return std::visit(
      [&](const auto& typed) -> nb::object {
        return to_python(without_gil([&] { return work(typed); }));
      },
      M.typed);
}

/// The same for work(X, U).
template <class Work>
nb::object on_blocks(const AnyMatrix& X, const AnyMatrix& U, Work work) {
  return with_scalar(X.dtype(), [&]<class T>(T) -> nb::object {
    return to_python(without_gil([&] { return work(view_of<T>(X), view_of<T>(U)); }));
  });
}

void bind_geometry(nb::module_& module) {
  module.def("cost", [](const AnyOperator& M, const AnyMatrix& X, Weights weights) {
    return on_operator(
        M, [&]<class T>(const Operator<T>& A) { return cost(A, view_of<T>(X), weights); });
  });
  module.def("gradient", [](const AnyOperator& M, const AnyMatrix& X, Weights weights) {
    return on_operator(
        M, [&]<class T>(const Operator<T>& A) { return gradient(A, view_of<T>(X), weights); });
  });
  module.def("hessian",
             [](const AnyOperator& M, const AnyMatrix& X, const AnyMatrix& U, Weights weights) {
               return on_operator(M, [&]<class T>(const Operator<T>& A) {
                 return hessian(A, view_of<T>(X), view_of<T>(U), weights);
               });
             });
  module.def("project", [](const AnyMatrix& X, const AnyMatrix& Z) {
    return on_blocks(X, Z, []<class T>(MatrixRef<T> x, auto z) { return project<T>(x, z); });
  });
  module.def("retract", [](const AnyMatrix& X, const AnyMatrix& U, int method) {
    return on_blocks(X, U, [&]<class T>(MatrixRef<T> x, auto u) {
      return retract<T>(x, u, static_cast<Retraction>(method));
    });
  });
  module.def("distance", [](const AnyMatrix& X, const AnyMatrix& V) {
    return on_blocks(X, V, []<class T>(MatrixRef<T> x, auto v) { return distance<T>(x, v); });
  });
  module.def("sines", [](const AnyMatrix& X, const AnyMatrix& V) {
    return on_blocks(X, V, []<class T>(MatrixRef<T> x, auto v) { return sines<T>(x, v); });
  });
}

}  // namespace

void bind_landscape(nb::module_& module) {
  bind_geometry(module);
  module.def("classify", [](const AnyOperator& M, const AnyMatrix& X, const nb::dict& given) {
    const auto options = run_options<Options>(given);
    return on_operator(
        M, [&]<class T>(const Operator<T>& A) { return classify(A, view_of<T>(X), options); });
  });
  module.def("critical_point", [](const AnyOperator& M, const std::vector<Index>& indices,
                                  Weights weights, const nb::dict& given) {
    const auto options = run_options<Options>(given);
    return on_operator(M,
                       [&](const auto& A) { return critical_point(A, indices, weights, options); });
  });
  module.def("compare",
             [](const AnyOperator& M, const AnyOperator& Y, Index r, const nb::dict& given) {
               const auto options = run_options<Options>(given);
               return on_operator(M, [&]<class T>(const Operator<T>& A) {
                 return compare(A, std::get<Operator<T>>(Y.typed), r, options);
               });
             });
}

}  // namespace eigenscape::binding
