#include "api/find.hpp"

namespace eigenscape {

template <Scalar T>
Certificate<T> certify(const Operator<T>& A, std::type_identity_t<MatrixRef<T>> vectors,
                       const CertifyOptions<T>& options) {
  using namespace detail;
  // Beyond measuring the vectors: a judgement should cost far less than a solve may.
  constexpr Index usual_products = 10'000;
  const TeamPointer& team = A.map()->domain().team;
  Eigenpairs<T> judged = jointly(team, [&] {
    // Another solver's vectors owe only the test that it knows.
    const Request<T> request =
        request_of<T>({.which = options.which,
                       .near = options.near,
                       .mass = options.mass,
                       .inverse = options.inverse,
                       .tol = options.tol,
                       .start = vectors,
                       .seed = options.seed,
                       .failure_probability = options.failure_probability,
                       .max_products = options.max_products,
                       .time_limit = options.time_limit},
                      vectors.cols, {.start_role = StartRole::answer, .seeks_digits = false});
    check_request(A, request);
    Budget budget(limits_of(options, request.conventions, usual_products + vectors.cols, team));
    return find_pairs(A, request, budget);
  });
  Certificate<T> certificate = std::move(judged.certificate).value_or(Certificate<T>{});
  certificate.products = judged.report.products;
  return certificate;
}

#define INSTANTIATE(T) \
  template Certificate<T> certify<T>(const Operator<T>&, MatrixRef<T>, const CertifyOptions<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape
