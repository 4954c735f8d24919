#include "driver/search.hpp"

#include "core/text.hpp"
#include "driver/methods.hpp"
#include "driver/rounds.hpp"

namespace eigenscape::detail {
namespace {

template <class T>
Outcome<T> direct_outcome(Problem<T>& problem, const Strategy<T>& strategy) {
  auto [pairs, next_rank] = solve_directly(problem);
  const Accuracy& accuracy = problem.accuracy();
  if (pairs.converged(problem.k, accuracy) < problem.k &&
      !needs_deflation(problem, strategy, pairs) &&
      !problem.accept_stall(std::ranges::max(pairs.residuals))) {
    problem.budget->give_up();
  }
  Judgement<T> judgement = judge_against(problem, pairs, next_rank);
  problem.budget->note_step(pairs.converged(problem.k, accuracy), pairs.excess(problem.k, accuracy),
                            false);
  return {std::move(pairs), std::move(judgement), "direct"};
}

template <class T>
Outcome<T> judge_start(Problem<T>& problem, const Strategy<T>& strategy) {
  // Vectors that fail the residual test get no verdict, so a short look for a saddle is enough.
  constexpr Index passes_when_unconverged = 100;
  const Tall<T> V = problem.space().copy_of(strategy.start);
  if (const auto dependent = make_orthonormal<T>(problem.space(), V, problem.random)) {
    refuse("vector ", *dependent,
           " (from 0) is zero or depends on those before it. Pass linearly independent vectors.");
  }
  Outcome<T> outcome{rayleigh_ritz<T>(problem, V, problem.space().allocate(V.cols), problem.k)};
  // The rounding floor needs the norm, of which the vectors may show nothing.
  if (problem.budget->affords(extent_steps)) {
    estimate_extent(problem);
  }
  if (!needs_deflation(problem, strategy, outcome.pairs)) {
    const bool has_converged = outcome.pairs.converged(problem.k, problem.accuracy()) == problem.k;
    outcome.judgement = Judge<T>(problem, strategy.seed, strategy.failure_probability)
                            .examine(outcome.pairs, Question::verdict,
                                     has_converged ? unlimited_passes : passes_when_unconverged);
  }
  return outcome;
}

template <class T>
bool has_failed(const Problem<T>& problem, const Strategy<T>& strategy, const Outcome<T>& outcome) {
  const bool is_undecided = strategy.certify &&
                            !needs_deflation(problem, strategy, outcome.pairs) &&
                            outcome.judgement.verdict == Verdict::undecided;
  return is_undecided || problem.budget->status() == Status::product_limit;
}

}  // namespace

template <Scalar T>
Outcome<T> search(Problem<T>& problem, const Strategy<T>& strategy) {
  if (strategy.start_role == StartRole::answer) {
    return judge_start(problem, strategy);
  }
  const auto [solver, patience] = choose_method(problem, strategy);
  if (!solver) {
    return direct_outcome(problem, strategy);
  }
  Budget& whole = *problem.budget;
  Budget attempt = whole.attempt({.most_products = patience});
  problem.budget = patience ? &attempt : &whole;

  Rounds<T> rounds(problem, strategy, *solver);
  try {
    while (std::optional<Round<T>> round = rounds.next()) {
      rounds.take(solver->round(*std::move(round)));
    }
  } catch (const Interruption&) {
    if (!rounds.has_pairs()) {
      problem.budget = &whole;
      throw;
    }
  }
  Outcome<T> outcome = rounds.finish();

  const bool falls_back = patience && has_failed(problem, strategy, outcome);
  problem.budget = &whole;
  return falls_back && whole.affords(0) ? direct_outcome(problem, strategy) : std::move(outcome);
}

#define INSTANTIATE(T) template Outcome<T> search(Problem<T>&, const Strategy<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
