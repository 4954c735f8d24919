#include "decompose/result.hpp"

#include "backend/text.hpp"
#include "certificate/bounds.hpp"

namespace eigenscape {

std::string_view name(Status status) {
  switch (status) {
    case Status::converged:
      return "converged";
    case Status::product_limit:
      return "product_limit";
    case Status::time_limit:
      return "time_limit";
    case Status::stopped:
      return "stopped";
    case Status::stagnated:
      break;
  }
  return "stagnated";
}

namespace detail {
namespace {

std::string_view why_it_ended(Status status) {
  switch (status) {
    case Status::converged:
      return "";
    case Status::product_limit:
      return "; the budget of products is spent: raise max_products, or pass these vectors as "
             "start";
    case Status::time_limit:
      return "; the time limit is reached: raise it, or pass these vectors as start";
    case Status::stopped:
      return "; the callback asked to stop";
    case Status::stagnated:
      break;
  }
  return "; more work does not help, as the products are too noisy: loosen tol";
}

template <class T>
std::string describe(const Problem<T>& problem, const Outcome<T>& outcome,
                     const Eigenpairs<T>& result) {
  const Index k = problem.k;
  const Accuracy& accuracy = problem.accuracy;
  const auto at_floor = std::count_if(
      outcome.pairs.values.begin(), outcome.pairs.values.begin() + k,
      [&](double value) { return accuracy.tol * std::abs(value) < accuracy.floor(); });
  const auto unresolved = std::ranges::count(result.resolved, false);
  const Index converged = outcome.pairs.converged(k, accuracy);

  std::string message =
      text(converged, " of ", k, " pairs converged after ", result.report.products, " products");
  if (at_floor > 0) {
    message += text("; for ", at_floor, " the limit is the rounding floor ",
                    digits(accuracy.floor() / std::abs(problem.A.factor()), 2), " and not tol");
  }
  if (const Index escapes = outcome.path ? std::ssize(outcome.path->escapes) : outcome.escapes) {
    message += text("; escaped ", escapes, escapes == 1 ? " saddle" : " saddles");
  }
  if (unresolved > 0 && result.report.status == Status::converged) {
    message += text("; ", unresolved, unresolved == 1 ? " value is" : " values are",
                    " not resolved from zero");
  }
  if (outcome.judgement.verdict == Verdict::saddle) {
    message += "; an eigenvalue is missed";
  }
  if (!result.certificate && outcome.probe_products > 0 &&
      outcome.judgement.verdict == Verdict::undecided) {
    message += "; a screen for missed copies was inconclusive";
  }
  const bool is_slow = outcome.path && result.report.status != Status::converged &&
                       result.report.status != Status::stopped;
  return text(message, why_it_ended(result.report.status),
              is_slow ? "; the method lanczos needs far fewer products" : "");
}

}  // namespace

template <Scalar T>
void make_largest_entries_positive(const Space<T>& space, Block<T> X) {
  std::vector<Wide<T>> phases;
  for (const Entry<T>& entry : space.largest_entries(X)) {
    const Wide<T> value = entry.value;
    phases.push_back(conjugate(value) / std::abs(value));
  }
  space.backend->scale_columns(X, phases);
}

template <Scalar T>
Eigenpairs<T> make_result(const Problem<T>& problem, const Outcome<T>& outcome, bool certify) {
  const Index k = problem.k;
  const RitzPairs<T>& pairs = outcome.pairs;
  const double factor = problem.A.factor();
  Eigenpairs<T> result;
  if (certify) {
    result.certificate = write_certificate(problem, pairs, outcome.judgement);
    result.certificate->products = outcome.probe_products;
  }
  for (Index i = 0; i < k; ++i) {
    const double error = certify ? result.certificate->value_errors[i] * std::abs(factor)
                                 : pairs.residuals[i] + problem.accuracy.floor();
    result.values.push_back(static_cast<Real<T>>(pairs.values[i] / factor + 0.0));
    if (!is_finite(result.values.back())) {
      refuse("eigenvalue ", i + 1, " overflows the matrix's number type. Scale the matrix down.");
    }
    result.residuals.push_back(static_cast<Real<T>>(pairs.residuals[i] / std::abs(factor)));
    result.resolved.push_back(std::abs(pairs.values[i]) > error);
  }
  const Block<T> vectors = pairs.vectors.columns(0, k);
  make_largest_entries_positive<T>(problem.space(), vectors);
  result.vectors = problem.space().download(vectors);

  result.report = problem.monitor.report();
  const Verdict verdict = outcome.judgement.verdict;
  if (pairs.converged(k, problem.accuracy) == k &&
      (verdict == Verdict::optimal || verdict == Verdict::tie)) {
    result.report.status = Status::converged;  // A limit that came with the last step cost nothing.
  }
  result.report.method = outcome.method;
  result.report.message = describe(problem, outcome, result);
  result.path = outcome.path;
  return result;
}

#define INSTANTIATE(T)                                                       \
  template void make_largest_entries_positive<T>(const Space<T>&, Block<T>); \
  template Eigenpairs<T> make_result(const Problem<T>&, const Outcome<T>&, bool);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace detail
}  // namespace eigenscape
