#include "api/result.hpp"

#include "certificate/bounds.hpp"
#include "core/text.hpp"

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

std::string why_it_ended(Status status, bool takes_start) {
  const std::string_view resume = takes_start ? ", or pass these vectors as start" : "";
  switch (status) {
    case Status::converged:
      return "";
    case Status::product_limit:
      return text("; the budget of products is spent: raise max_products", resume);
    case Status::time_limit:
      return text("; the time limit is reached: raise it", resume);
    case Status::stopped:
      return "; the callback asked to stop";
    case Status::stagnated:
      break;
  }
  return "; more work does not help, as the products are too noisy: loosen tol";
}

namespace {

/// Values that are not resolved pass for zeros if they stand clear of the others, and are the few
/// at an end. What dominant values hide is most of the spectrum.
template <Scalar T>
Index count_lost(const Solution<T>& solution, const Eigenpairs<T>& result, double blur) {
  constexpr double clearance = 3;  // Nearer values may be the same zero, split by rounding.
  const Findings<T>& found = solution.findings;
  const Index unresolved = std::ranges::count(result.resolved, false);
  if (unresolved == 0 || solution.has_true_zeros || found.converged() < found.count()) {
    return 0;
  }
  const bool has_all = result.resolved.back() || found.judgement.verdict == Verdict::optimal;
  const Index zeros = has_all ? unresolved : solution.size - (found.count() - unresolved);
  const bool is_small_end = has_all && std::abs(result.values.front()) <= clearance * blur;
  std::vector<double> sizes(result.values.size());
  std::ranges::transform(result.values, sizes.begin(),
                         [](double value) { return std::abs(value); });
  if (found.judgement.verdict == Verdict::optimal && result.certificate && is_small_end) {
    sizes.push_back(std::abs(result.certificate->next_estimate));
  }
  std::ranges::sort(sizes);
  // Factors may resolve how the entries' rounding has split a zero. Then the gap must be wide.
  double edge = blur;
  auto next = sizes.begin();
  for (; next != sizes.end() && *next <= clearance * edge; ++next) {
    edge = std::max(edge, *next);
  }
  const bool stand_clear = edge == blur || (next != sizes.end() && *next > wide_gap * edge);
  return stand_clear && (is_small_end || 2 * zeros <= solution.size) ? 0 : unresolved;
}

template <class T>
std::string describe(const Solution<T>& solution, const Eigenpairs<T>& result) {
  const Findings<T>& found = solution.findings;
  const auto at_floor = std::ranges::count(found.pairs, true, &Finding::is_at_floor);
  const auto unresolved = std::ranges::count(result.resolved, false);

  std::string message =
      text(found.converged(), " of ", found.count(), found.noun[0] == 'e' ? " pairs" : " triplets",
           " converged after ", result.report.products, " products", solution.remark);
  if (at_floor > 0) {
    const double floor = found.pairs.back().floor * std::abs(found.value_map.gain);
    message += text("; for ", at_floor, " the limit is the rounding floor ",
                    found.value_map.pole ? "of the inverse" : digits(floor, 2), " and not tol");
  }
  if (const Index escapes = solution.path ? std::ssize(solution.path->escapes) : solution.escapes) {
    message += text("; escaped ", escapes, escapes == 1 ? " saddle" : " saddles");
  }
  if (unresolved > 0 && result.report.status == Status::converged) {
    message += text("; ", unresolved, unresolved == 1 ? " value is" : " values are",
                    " not resolved from zero", result.lost > 0 ? ", and may have no digit" : "");
  }
  if (found.judgement.verdict == Verdict::saddle) {
    message += found.noun[0] == 'e' ? "; an eigenvalue is missed" : "; a singular value is missed";
  }
  if (!result.certificate && solution.probe_products > 0 && !found.is_only_screened &&
      found.judgement.verdict == Verdict::undecided) {
    message += "; a screen for missed copies was inconclusive";
  }
  const Status status = result.report.status;
  const bool is_slow = status != Status::converged && status != Status::stopped;
  return text(message, why_it_ended(status, true),
              is_slow && solution.path ? "; the method lanczos needs far fewer products" : "",
              is_slow && solution.method == "lobpcg" ? "; a better preconditioner may help" : "");
}

}  // namespace

template <Scalar T>
Eigenpairs<T> summarise(const Solution<T>& solution, const Report& report, bool certify) {
  const Findings<T>& found = solution.findings;
  Eigenpairs<T> result;
  if (certify) {
    result.certificate = write_certificate(found);
    result.certificate->products = solution.probe_products;
  }
  double blur = 0;
  for (Index i = 0; i < found.count(); ++i) {
    const Finding& pair = found.pairs[i];
    const double value = found.value_map.eigenvalue(pair.value) + 0.0;
    const double error =
        result.certificate && !found.is_only_screened
            ? result.certificate->value_errors[i]
            : found.value_map.error(pair.value, pair.residual + pair.floor) + pair.rounding;
    result.values.push_back(static_cast<Real<T>>(value));
    if (!is_finite(result.values.back()) && (pair.passes || !found.value_map.pole)) {
      refuse(found.noun, " ", i + 1, " overflows the matrix's number type. Scale the matrix down.");
    }
    result.residuals.push_back(static_cast<Real<T>>(pair.stated_residual));
    result.converged.push_back(pair.passes);
    const double least = std::max(error, found.value_map.error(pair.value, pair.blur));
    result.resolved.push_back(std::abs(value) > least);
    blur = result.resolved.back() ? blur : std::max(blur, least);
  }
  result.lost = count_lost(solution, result, blur);

  result.report = report;
  const Verdict verdict = found.judgement.verdict;
  if (found.converged() == found.count() &&
      (verdict == Verdict::optimal || verdict == Verdict::tie)) {
    result.report.status = Status::converged;  // A limit that came with the last step cost nothing.
  } else if (found.converged() < found.count() && result.report.status == Status::converged) {
    result.report.status = Status::stagnated;
  }
  result.report.method = solution.method;
  result.report.message = describe(solution, result);
  result.path = solution.path;
  return result;
}

#define INSTANTIATE(T) template Eigenpairs<T> summarise(const Solution<T>&, const Report&, bool);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace detail
}  // namespace eigenscape
