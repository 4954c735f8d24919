// The solvers' results as dictionaries.
#pragma once

#include "eigenscape/eigenpairs.hpp"
#include "eigenscape/fit.hpp"
#include "eigenscape/svd.hpp"
#include "runs.hpp"

namespace eigenscape::binding {

template <class T>
nb::dict as_fields(Certificate<T> certificate) {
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
nb::dict as_fields(Path<T> path) {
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

inline nb::tuple bar_fields(const ErrorBar& bar) {
  return nb::make_tuple(bar.bound, bar.recoverable, bar.gap_resolved, bar.message, bar.products,
                        bar.seconds);
}

/// The fields that eigenpairs and singular triplets share.
template <class Result>
nb::dict common_fields(Result& result) {
  nb::dict fields;
  fields["values"] = to_numpy(std::move(result.values));
  fields["residuals"] = to_numpy(std::move(result.residuals));
  fields["converged"] = result.converged;
  fields["resolved"] = result.resolved;
  fields["lost"] = result.lost;
  fields["certificate"] =
      result.certificate ? nb::object(as_fields(*std::move(result.certificate))) : nb::none();
  fields["report"] = report_fields(result.report);
  return fields;
}

template <class T>
nb::dict as_fields(Eigenpairs<T> pairs) {
  nb::dict fields = common_fields(pairs);
  fields["vectors"] = to_numpy(std::move(pairs.vectors));
  fields["path"] = pairs.path ? nb::object(as_fields(*std::move(pairs.path))) : nb::none();
  return fields;
}

template <class T>
nb::dict as_fields(Svd<T> triplets) {
  nb::dict fields = common_fields(triplets);
  fields["left"] = to_numpy(std::move(triplets.left));
  fields["right"] = to_numpy(std::move(triplets.right));
  return fields;
}

}  // namespace eigenscape::binding
