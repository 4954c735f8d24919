#include "eigenscape/eigenpairs.hpp"

#include "backend/text.hpp"
#include "decompose/input.hpp"
#include "decompose/result.hpp"
#include "decompose/solve.hpp"
#include "solvers/riemannian.hpp"

namespace eigenscape {

template <Scalar T>
Eigenpairs<T> eigenpairs(const Operator<T>& A, Index k, const EigenpairOptions<T>& options) {
  using namespace detail;
  const Request request(k, options);
  check_request(A.rows(), A.cols(), request);
  if (is_riemannian(options.method) && options.which == Which::magnitude) {
    refuse("the method ", riemannian_name(options.method),
           " finds one end of the spectrum. Ask for the largest or the smallest values, or leave "
           "the method on auto.");
  }
  Monitor monitor({options.max_products.value_or(default_budget(A.rows(), k)), options.time_limit,
                   options.callback, options.poll});
  if (options.start.data != nullptr) {
    check_vectors(options.start, A.rows(), "start");
  }
  Problem<T> problem = pose_problem(A.map(), request, monitor);
  return make_result(problem, solve(problem, options), options.certify);
}

#define INSTANTIATE(T) \
  template Eigenpairs<T> eigenpairs(const Operator<T>&, Index, const EigenpairOptions<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape
