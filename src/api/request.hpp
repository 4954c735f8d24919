#pragma once

#include "api/conventions.hpp"
#include "api/input.hpp"
#include "eigenscape/scipy.hpp"
#include "transforms/pencil.hpp"

namespace eigenscape::detail {

/// The options of a call for eigenpairs. With `near`, `which` ranks the inverse's values.
template <Scalar T>
struct Request : scipy::EigshOptions<T> {
  Index k = 0;
  Conventions conventions = {};

  [[nodiscard]] Demand demand() const {
    return {tolerance_of<T>(this->tol), conventions.takes_noisy_products};
  }
  [[nodiscard]] bool starts_from_answer() const {
    return conventions.start_role == StartRole::answer;
  }
};

/// From the public options, in which `near` stands in place of `which`.
template <Scalar T>
Request<T> request_of(const EigenpairOptions<T>& options, Index k,
                      const Conventions& conventions = {});

/// Refuses options that are out of range, disagree, or do not fit the matrix. It makes no product.
template <Scalar T>
void check_request(const Operator<T>& A, const Request<T>& request);

/// Refuses matrices that are not finite and Hermitian, and a mass that is not definite.
template <Scalar T>
Pencil<T> checked_pencil(const Operator<T>& A, const Request<T>& request, Budget& budget);

/// Refuses asymmetry that huge entries have hidden, if it bears on eigenvalues of this size.
template <Scalar T>
void check_down_to(double value, const Operator<T>& A, const Request<T>& request,
                   const Pencil<T>& pencil);

}  // namespace eigenscape::detail
