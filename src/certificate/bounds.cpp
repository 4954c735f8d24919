#include "certificate/bounds.hpp"

#include "backend/text.hpp"

namespace eigenscape {

std::string_view name(Verdict verdict) {
  switch (verdict) {
    case Verdict::optimal:
      return "optimal";
    case Verdict::tie:
      return "tie";
    case Verdict::saddle:
      return "saddle";
    case Verdict::unconverged:
      return "unconverged";
    case Verdict::undecided:
      break;
  }
  return "undecided";
}

namespace detail {
namespace {

/// The quadratic residual bound of Li and Li (2005), for a value `gap` above all that is left out.
double value_error(double residual, double gap) {
  return gap > 0 ? 2 * residual * (residual / (gap + std::hypot(gap, 2 * residual)))
                 : residual - gap;
}

/// Davis and Kahan's bound on a sine.
double sine_bound(double residual, double gap) { return gap > 0 ? residual / gap : infinity; }

template <class T>
std::string_view tie_advice(double value, double margin) {
  if (std::abs(value) > margin) {
    return ", so the vectors are not unique; another k may avoid that";
  }
  return std::same_as<Real<T>, float>
             ? " or from zero; if such small values matter, use double precision"
             : " or from zero; values this small are below the accuracy of the run";
}

template <class T>
std::string explain(const Certificate<T>& certificate, Index failing, double margin) {
  const std::size_t k = certificate.values.size();
  const std::string estimate = digits(certificate.next_estimate, 7);
  const std::string bound = digits(certificate.next_bound, 7);
  const std::string chance =
      certificate.failure_probability > 0
          ? text(" (failure probability at most ", digits(certificate.failure_probability, 2), ")")
          : "";
  switch (certificate.verdict) {
    case Verdict::optimal:
      return text("no eigenvalue is missed", chance,
                  std::isfinite(certificate.next_bound) ? "; the next does not pass " + bound : "");
    case Verdict::tie:
      return text("no eigenvalue is missed by more than ", digits(margin, 2), chance,
                  ", but value ", k, " is not separated from the next",
                  tie_advice<T>(certificate.values.back(), margin));
    case Verdict::saddle:
      return text("an eigenvalue is missed: a vector outside these reaches ", estimate,
                  ", and value ", k, " is ", digits(certificate.values.back(), 7));
    case Verdict::unconverged:
      return text(failing, " of ", k,
                  " residuals exceed the tolerance; solve further or raise tol");
    case Verdict::undecided:
      break;
  }
  return text("the budget ended before a missed eigenvalue could be ruled out",
              std::isfinite(certificate.next_bound) ? "; none passes " + bound : "",
              ". Raise max_products or the time limit, or try another k");
}

}  // namespace

template <Scalar T>
Certificate<T> write_certificate(const Problem<T>& problem, const RitzPairs<T>& pairs,
                                 const Judgement<T>& judgement) {
  const Index k = problem.k;
  const Index failing = k - pairs.converged(k, problem.accuracy);
  const double unit = 1 / std::abs(problem.A.factor());
  const double floor = problem.accuracy.floor();
  const double rho = slack(problem, pairs);
  const auto gap = [&](Index s) { return problem.rank(pairs.values[s]) - judgement.bound; };

  Certificate<T> certificate;
  certificate.verdict = failing > 0 ? Verdict::unconverged : judgement.verdict;
  certificate.failure_probability = judgement.failure_probability;
  certificate.next_estimate = judgement.estimate / problem.A.factor();
  certificate.next_bound = judgement.bound / problem.A.factor();
  const bool is_unique = certificate.verdict != Verdict::tie;
  certificate.subspace_error = is_unique ? sine_bound(rho, gap(k - 1)) : infinity;

  std::vector<double> errors(k);
  for (Index s = 0; s < k; ++s) {
    errors[s] = value_error(rho, gap(s)) + floor;
  }
  for (Index s = 0; s < k; ++s) {
    double isolation = gap(s);
    for (Index t = 0; t < k; ++t) {
      isolation =
          t == s ? isolation
                 : std::min(isolation, std::abs(pairs.values[s] - pairs.values[t]) - errors[t]);
    }
    certificate.values.push_back(pairs.values[s] / problem.A.factor());
    certificate.residuals.push_back(pairs.residuals[s] * unit);
    certificate.value_errors.push_back(errors[s] * unit);
    certificate.vector_errors.push_back(sine_bound(pairs.residuals[s] + floor, isolation));
  }
  if (certificate.verdict == Verdict::saddle && judgement.escapes.cols > 0) {
    certificate.escape = problem.space().download(judgement.escapes.columns(0, 1));
  }
  certificate.message = explain(certificate, failing, rho * unit);
  return certificate;
}

#define INSTANTIATE(T)                                                              \
  template Certificate<T> write_certificate(const Problem<T>&, const RitzPairs<T>&, \
                                            const Judgement<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace detail
}  // namespace eigenscape
