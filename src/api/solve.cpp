#include "api/solve.hpp"

#include "api/input.hpp"
#include "core/text.hpp"
#include "solvers/direct.hpp"
#include "solvers/extent.hpp"
#include "solvers/lanczos_plan.hpp"
#include "solvers/riemannian.hpp"

namespace eigenscape::detail {
namespace {

/// Up to this size the direct method is an acceptable way out of a slow iteration.
constexpr Index direct_as_fallback = 4000;

template <class T>
Outcome<T> direct_outcome(Problem<T>& problem, const Strategy<T>& strategy) {
  auto [pairs, next_rank] = solve_directly(problem);
  const double worst = std::ranges::max(pairs.residuals);
  if (pairs.converged(problem.k, problem.accuracy) < problem.k &&
      !is_swamped(problem, strategy, pairs)) {
    if (problem.accuracy.takes_for_noise(worst)) {
      problem.accuracy.noise = 2 * worst;
    } else {
      problem.budget.give_up();
    }
  }
  Judgement<T> judgement = judge_against(problem, pairs, next_rank);
  const Index converged = pairs.converged(problem.k, problem.accuracy);
  problem.budget.note_step(converged, pairs.excess(problem.k, problem.accuracy), false);
  return {std::move(pairs), std::move(judgement), "direct"};
}

template <class T>
Outcome<T> judge_start(Problem<T>& problem, const Strategy<T>& strategy) {
  const Tall<T> V = problem.space().copy_of(strategy.start);
  if (const auto dependent = make_orthonormal<T>(problem.space(), V, problem.random)) {
    refuse("vector ", *dependent,
           " (from 0) is zero or depends on those before it. Pass linearly independent vectors.");
  }
  Outcome<T> outcome{rayleigh_ritz<T>(problem, V, problem.space().allocate(V.cols), problem.k)};
  // The rounding floor needs the norm, of which the vectors may show nothing.
  if (problem.budget.affords(survey_steps)) {
    survey_spectrum(problem);
  }
  if (!is_swamped(problem, strategy, outcome.pairs)) {
    const bool has_converged = outcome.pairs.converged(problem.k, problem.accuracy) == problem.k;
    outcome.judgement =
        Judge<T>(problem, strategy.seed, strategy.failure_probability)
            .examine(outcome.pairs, Question::verdict,
                     has_converged ? std::numeric_limits<std::int32_t>::max() : 100);
  }
  return outcome;
}

/// After how many products an iteration has cost as much as the direct method.
template <class T>
Index products_worth_direct(const Problem<T>& problem) {
  const Index n = problem.space().size;
  const LanczosPlan plan = plan_lanczos(problem, 0, default_width(problem.k, problem.A.hints()));
  const CostModel costs = problem.backend().cost_model();
  const double direct = std::min(direct_cost<T>(n) * costs.over_host,
                                 costs.eigensystem_per_column * static_cast<double>(n));
  const double steps = direct / plan.step_cost;
  return std::max(3 * n + 1000, static_cast<Index>(steps) * plan.width);
}

}  // namespace

template <Scalar T>
Outcome<T> solve(Problem<T>& problem, const Strategy<T>& strategy) {
  Budget& budget = problem.budget;
  const Index n = problem.space().size;
  const Index most_products = budget.max_products();
  const Index direct_products = n + problem.k;
  if (strategy.only_judges) {
    return judge_start(problem, strategy);
  }
  if (is_riemannian(strategy.method)) {
    return search(problem, strategy);
  }
  if (strategy.method == Method::direct || !iteration_fits(problem, strategy.method)) {
    return direct_outcome(problem, strategy);
  }
  if (strategy.method != Method::automatic || direct_products > most_products - budget.products()) {
    return search(problem, strategy);
  }
  if (problem.space().mass) {
    return search(problem, strategy);  // The direct method knows only the plain inner product.
  }
  if (n <= always_direct || 6 * problem.k > n) {
    return direct_outcome(problem, strategy);
  }
  const Index patience = products_worth_direct(problem);
  if (n > direct_as_fallback || patience + 2 * direct_products > most_products) {
    return search(problem, strategy);
  }
  budget.set_max_products(patience);
  Outcome<T> outcome = search(problem, strategy);
  const bool is_undecided = strategy.certify && !is_swamped(problem, strategy, outcome.pairs) &&
                            outcome.judgement.verdict == Verdict::undecided;
  const bool has_failed = budget.status() == Status::product_limit || is_undecided;
  budget.set_max_products(most_products);
  return has_failed && budget.affords(0) ? direct_outcome(problem, strategy) : std::move(outcome);
}

#define INSTANTIATE(T) template Outcome<T> solve(Problem<T>&, const Strategy<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
