#include "eigenscape/scipy.hpp"

#include "api/find.hpp"
#include "operators/centred_map.hpp"

namespace eigenscape::scipy {
namespace {

/// Programs pass a random `v0`, count only ARPACK's restarts in `maxiter`, give `OPinv` beside any
/// matrix, compare the signs of runs that differ in rounding, and estimate norms to a digit or two.
constexpr detail::Conventions conventions{.start_role = detail::StartRole::hint,
                                          .takes_noisy_products = true,
                                          .limits_everything = false,
                                          .checks_inverse = false,
                                          .has_sign_leeway = true,
                                          .rough_tol = 1e-3};

}  // namespace

template <Scalar T>
Eigenpairs<T> eigsh(const Operator<T>& A, Index k, const EigshOptions<T>& options) {
  using namespace detail;
  const TeamPointer& team = A.map()->domain().team;
  return jointly(team, [&] {
    const Request<T> request{options, k, conventions};
    check_request(A, request);
    Budget budget(limits_of(options, conventions, default_budget(A.rows(), k), team));
    return find_pairs(A, request, budget);
  });
}

template <Scalar T>
Svd<T> svds(const Operator<T>& A, Index k, const SvdsOptions<T>& options) {
  return detail::call_svd<T>(A, {options, k, conventions});
}

template <std::floating_point T>
Operator<T> centred(const Operator<T>& X) {
  return Operator<T>(
      std::make_shared<detail::CentredMap<T>>(X.undivided_map(), std::vector<double>(X.cols(), 1)));
}

template Operator<float> centred(const Operator<float>&);
template Operator<double> centred(const Operator<double>&);

#define INSTANTIATE(T)                                                             \
  template Eigenpairs<T> eigsh(const Operator<T>&, Index, const EigshOptions<T>&); \
  template Svd<T> svds(const Operator<T>&, Index, const SvdsOptions<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::scipy
