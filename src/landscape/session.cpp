#include "landscape/session.hpp"

#include "backend/text.hpp"
#include "certificate/bounds.hpp"
#include "decompose/input.hpp"
#include "decompose/result.hpp"
#include "decompose/solve.hpp"
#include "solvers/extent.hpp"

namespace eigenscape::detail {
namespace {

/// As a share of a spectrum's width. An end that lies in a dense bulk would take very long to
/// converge any further, and an isolated one has about the square of this error.
constexpr double resolution = 1e-5;

std::string_view why_it_ended(Status status) {
  switch (status) {
    case Status::converged:
      return "every eigenproblem converged and is certified";
    case Status::product_limit:
      return "the budget of products is spent: raise max_products";
    case Status::time_limit:
      return "the time limit is reached: raise it";
    case Status::stopped:
      return "the callback asked to stop";
    case Status::stagnated:
      break;
  }
  return "the products are too noisy: loosen tol";
}

}  // namespace

Session::Session(const landscape::Options& options)
    : options_(options), monitor_({.callback = options.callback, .poll = options.poll}) {}

template <Scalar T>
Subject<T> Session::admit(const Operator<T>& M, std::string_view role) {
  Request request(1, CertifyOptions{.tol = options_.tol,
                                    .seed = options_.seed,
                                    .max_products = options_.max_products,
                                    .time_limit = options_.time_limit});
  check_request(1, 1, request);
  try {
    check_request(M.rows(), M.cols(), request);
    if (M.rows() < 2) {
      refuse("the matrix is 1 x 1, so its cost is constant. Pass a larger one.");
    }
    Problem<T> problem = pose_problem(M.map(), request, monitor_);
    problem.accuracy.tol = options_.tol.value_or(1e-10);
    return {std::make_shared<WorkingMap<T>>(problem.A), 1 / problem.A.factor(), problem.accuracy};
  } catch (const InvalidArgument& error) {
    refuse(role, role.empty() ? "" : ": ", error.what());
  }
}

Monitor Session::start_solve(Index budget, Index products_each) {
  Monitor::Limits limits{.max_products = is_sound() ? budget : 0};
  if (options_.max_products) {
    const Index left = (*options_.max_products - monitor_.products()) / products_each;
    limits.max_products = std::min(limits.max_products, left);
  }
  if (options_.time_limit) {
    limits.time_limit = *options_.time_limit - monitor_.report().seconds;
  }
  limits.callback = [this](const Progress& step) {
    monitor_.note_step(step.converged, step.excess, step.certifying);
    return monitor_.has_ended();
  };
  return Monitor(limits);
}

template <Scalar T>
Spectrum<T> Session::run(Problem<T>& problem) {
  // With a budget of its own the certificate may take as many passes as it needs.
  const Outcome<T> outcome =
      solve<T>(problem, {.seed = options_.seed, .max_products = problem.monitor.max_products()});
  const Certificate<T> certificate = write_certificate(problem, outcome.pairs, outcome.judgement);
  if (is_sound() && !certificate.ok()) {
    status_ = problem.monitor.has_ended() ? problem.monitor.status() : Status::stagnated;
  }
  method_ = method_.empty() ? outcome.method : method_;

  Spectrum<T> found{outcome.pairs.vectors, certificate.values};
  found.vectors.cols = problem.k;
  found.residual = slack(problem, outcome.pairs);
  found.value_error =
      certificate.ok() ? std::ranges::max(certificate.value_errors) : found.residual;
  found.is_separated = certificate.verdict == Verdict::optimal;
  make_largest_entries_positive<T>(problem.space(), found.vectors);
  return found;
}

template <Scalar T>
Spectrum<T> Session::solve_leading(Subject<T>& M, Index k, Index budget) {
  const Index n = M.map->domain().size;
  Monitor monitor = start_solve(budget, 1);
  Problem<T> problem{.A = {M.map, 1, monitor},
                     .monitor = monitor,
                     .k = n <= always_direct ? n : std::min(k, n),
                     .both_ends = false,
                     .accuracy = M.accuracy,
                     .random = {options_.seed, Stream::solver}};
  Spectrum<T> found = run(problem);
  M.accuracy.norm = problem.accuracy.norm;
  return found;
}

template <Scalar T>
Spectrum<T> Session::leading(Subject<T>& M, Index k) {
  return solve_leading(M, k,
                       options_.max_products.value_or(default_budget(M.map->domain().size, k)));
}

template <Scalar T>
std::optional<Spectrum<T>> Session::try_leading(Subject<T>& M, Index k, Index most) {
  const Index left = std::min(most, options_.max_products.value_or(most)) - products();
  // The direct method would spend its 2k products whatever the budget.
  if (!is_sound() || left < 2 * k) {
    return std::nullopt;
  }
  Spectrum<T> found = solve_leading(M, k, left);
  const bool has_failed = !is_sound();
  status_ = Status::converged;
  return has_failed ? std::nullopt : std::optional(std::move(found));
}

template <Scalar T>
Spectrum<T> Session::extreme(const MapPointer<T>& A, const Extreme& task) {
  const Index size = A->domain().size;
  Monitor monitor =
      start_solve(options_.max_products.value_or(default_budget(size, 1)), task.products);
  Problem<T> problem{.A = {A, task.which == Which::smallest ? -1.0 : 1.0, monitor},
                     .monitor = monitor,
                     .k = 1,
                     .both_ends = task.which == Which::magnitude,
                     .accuracy = {.epsilon = epsilon<T>, .noise = task.rounding},
                     .random = {options_.seed, Stream::solver}};
  if (size > always_direct && monitor.affords(survey_steps)) {
    survey_spectrum(problem);
    const double width = problem.extent->highest - problem.extent->lowest;
    problem.accuracy.noise = std::max(task.rounding, std::min(resolution * width, task.accuracy));
  }
  return run(problem);
}

Report Session::report() const {
  Report report = monitor_.report();
  report.status = status_;
  report.method = method_;
  report.message = text(why_it_ended(status_), " (", report.products, " products)");
  return report;
}

#define INSTANTIATE(T)                                                                 \
  template Subject<T> Session::admit(const Operator<T>&, std::string_view);            \
  template Spectrum<T> Session::leading(Subject<T>&, Index);                           \
  template std::optional<Spectrum<T>> Session::try_leading(Subject<T>&, Index, Index); \
  template Spectrum<T> Session::extreme(const MapPointer<T>&, const Extreme&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
