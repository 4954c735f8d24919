#include "decompose/solve.hpp"

#include "solvers/direct.hpp"
#include "solvers/lanczos_plan.hpp"
#include "solvers/riemannian.hpp"

namespace eigenscape::detail {
namespace {

/// Up to this size the direct method is an acceptable way out of a slow iteration.
constexpr Index direct_as_fallback = 4000;

template <class T>
Outcome<T> direct_outcome(Problem<T>& problem) {
  auto [pairs, next_rank] = solve_directly(problem);
  Judgement<T> judgement = judge_against(problem, pairs, next_rank);
  const Index converged = pairs.converged(problem.k, problem.accuracy);
  problem.monitor.note_step(converged, pairs.excess(problem.k, problem.accuracy), false);
  if (converged < problem.k) {
    problem.monitor.give_up();
  }
  return {std::move(pairs), std::move(judgement), "direct"};
}

/// After how many products an iteration has cost as much as the direct method.
template <class T>
Index products_worth_direct(const Problem<T>& problem) {
  const Index n = problem.space().size;
  const Hints hints = problem.A.hints();
  const LanczosPlan plan = plan_lanczos(n, problem.k, 0, default_width(problem.k, hints), hints);
  const double steps = direct_cost<T>(n) / plan.step_cost;
  return std::max(3 * n + 1000, static_cast<Index>(steps) * plan.width);
}

}  // namespace

template <Scalar T>
Outcome<T> solve(Problem<T>& problem, const EigenpairOptions<T>& options) {
  Monitor& monitor = problem.monitor;
  const Index n = problem.space().size;
  const Index budget = monitor.max_products();
  const Index direct_products = n + problem.k;
  if (is_riemannian(options.method)) {
    return search(problem, options);
  }
  if (options.method == Method::direct || !lanczos_fits(problem)) {
    return direct_outcome(problem);
  }
  if (options.method == Method::lanczos || direct_products > budget - monitor.products()) {
    return search(problem, options);
  }
  if (n <= always_direct || 6 * problem.k > n) {
    return direct_outcome(problem);
  }
  const Index patience = products_worth_direct(problem);
  if (n > direct_as_fallback || patience + 2 * direct_products > budget) {
    return search(problem, options);
  }
  monitor.set_max_products(patience);
  Outcome<T> outcome = search(problem, options);
  const bool is_undecided = options.certify && outcome.judgement.verdict == Verdict::undecided;
  const bool has_failed = monitor.status() == Status::product_limit || is_undecided;
  monitor.set_max_products(budget);
  return has_failed && !monitor.has_ended() ? direct_outcome(problem) : std::move(outcome);
}

#define INSTANTIATE(T) template Outcome<T> solve(Problem<T>&, const EigenpairOptions<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
