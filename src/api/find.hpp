// What every public call for eigenpairs or singular triplets comes down to.
#pragma once

#include "api/request.hpp"
#include "api/within.hpp"

namespace eigenscape::detail {

/// The request has been checked.
template <Scalar T>
Eigenpairs<T> find_pairs(const Operator<T>& A, const Request<T>& request, Budget& budget);

/// The options of a call for singular triplets.
template <Scalar T>
struct SvdRequest : scipy::SvdsOptions<T> {
  Index k = 0;
  Conventions conventions = {};
  KnownOfMatrix<T> known = {};
};

template <Scalar T>
void check_request(const Operator<T>& A, const SvdRequest<T>& request);

/// The request has been checked.
template <Scalar T>
Svd<T> find_triplets(const Operator<T>& A, const SvdRequest<T>& request, Budget& budget);

/// Both of those, on every process, under the options' own limits.
template <Scalar T>
Svd<T> call_svd(const Operator<T>& A, const SvdRequest<T>& request) {
  const TeamPointer& team = A.map()->domain().team;
  return jointly(team, [&] {
    check_request(A, request);
    const Index usual_products = default_budget(std::min(A.rows(), A.cols()), request.k);
    Budget budget(limits_of(request, request.conventions, usual_products, team));
    return find_triplets(A, request, budget);
  });
}

}  // namespace eigenscape::detail
