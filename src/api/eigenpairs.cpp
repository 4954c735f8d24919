#include "eigenscape/eigenpairs.hpp"

#include "api/find.hpp"
#include "api/result.hpp"
#include "api/review.hpp"
#include "api/route.hpp"
#include "api/salvage.hpp"

namespace eigenscape {

template <Scalar T>
Eigenpairs<T> eigenpairs(const Operator<T>& A, Index k, const EigenpairOptions<T>& options) {
  using namespace detail;
  const TeamPointer& team = A.map()->domain().team;
  const JointCall call(team);
  Eigenpairs<T> result;
  try {
    const Request<T> request = request_of(options, k);
    check_request(A, request);
    Budget budget(limits_of(options, request.conventions, default_budget(A.rows(), k), team));
    result = find_pairs(A, request, budget);
  } catch (...) {
    call.end(std::current_exception());
    throw;
  }
  call.end();
  return result;
}

namespace detail {

template <Scalar T>
Eigenpairs<T> find_pairs(const Operator<T>& A, const Request<T>& request, Budget& budget) {
  Pencil<T> pencil = checked_pencil(A, request, budget);
  Solution<T> solution;
  {  // The route's factors are freed before the vectors are copied out.
    Route<T> route(pencil, request, budget);
    try {
      route.follow();
      solution = reviewed(route);
    } catch (const Interruption&) {
      solution = salvage(route);
    }
  }
  if (!budget.has_ended()) {
    double least = infinity;
    for (const double value : solution.eigenvalues()) {
      least = std::min(least, std::abs(value));
    }
    check_down_to(least, A, request, pencil);
  }

  Eigenpairs<T> result = summarise(solution, budget.report(), request.certify);
  const Space<T>& space = A.map()->domain();
  make_largest_entries_positive<T>(pencil.plain_space(), solution.vectors,
                                   request.conventions.has_sign_leeway);
  result.vectors = space.deliver(solution.vectors, request.output);
  if (const Tall<T>& escapes = solution.findings.judgement.escapes;
      result.certificate && result.certificate->verdict == Verdict::saddle && escapes.cols > 0) {
    result.certificate->escape = space.deliver(escapes.columns(0, 1));
  }
  return result;
}

template <Scalar T>
Eigenpairs<T> eigenpairs_within(Budget& budget, const Operator<T>& A, Index k,
                                const EigenpairOptions<T>& options,
                                const Conventions& conventions) {
  const Request<T> request = request_of(options, k, conventions);
  check_request(A, request);
  return find_pairs(A, request, budget);
}

}  // namespace detail

#define INSTANTIATE(T)                                                                         \
  template Eigenpairs<T> eigenpairs(const Operator<T>&, Index, const EigenpairOptions<T>&);    \
  template Eigenpairs<T> detail::find_pairs(const Operator<T>&, const detail::Request<T>&,     \
                                            detail::Budget&);                                  \
  template Eigenpairs<T> detail::eigenpairs_within(detail::Budget&, const Operator<T>&, Index, \
                                                   const EigenpairOptions<T>&,                 \
                                                   const detail::Conventions&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape
