#include "backend/text.hpp"
#include "certificate/bounds.hpp"
#include "decompose/input.hpp"
#include "solvers/extent.hpp"

namespace eigenscape {

template <Scalar T>
Certificate<T> certify(const Operator<T>& A, std::type_identity_t<MatrixRef<T>> vectors,
                       const CertifyOptions& options) {
  using namespace detail;
  const Index k = vectors.cols;
  check_request(A.rows(), A.cols(), Request(1, options));
  check_vectors(vectors, A.rows(), "vectors");
  Monitor monitor({options.max_products.value_or(10'000 + k), options.time_limit, options.callback,
                   options.poll});
  Problem<T> problem = pose_problem(A.map(), Request(k, options), monitor);

  const auto [pairs, dependent_column] = pairs_in_span(problem, vectors);
  if (dependent_column) {
    refuse("vector ", *dependent_column,
           " (from 0) is zero or depends on those before it. Pass linearly independent vectors.");
  }
  // The rounding floor needs the norm, of which the vectors may show nothing.
  if (monitor.affords(survey_steps)) {
    survey_spectrum(problem);
  }
  const bool has_converged = pairs.converged(k, problem.accuracy) == k;
  const Index passes = has_converged ? std::numeric_limits<std::int32_t>::max() : 100;
  Judge<T> judge(problem, options.seed, options.failure_probability);
  Certificate<T> certificate =
      write_certificate(problem, pairs, judge.examine(pairs, Question::verdict, passes));
  certificate.products = monitor.products();
  return certificate;
}

#define INSTANTIATE(T) \
  template Certificate<T> certify<T>(const Operator<T>&, MatrixRef<T>, const CertifyOptions&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape
