// Which method runs. This is the only place that tells them apart.
#pragma once

#include "driver/strategy.hpp"
#include "solvers/direct.hpp"
#include "solvers/lanczos/lanczos.hpp"
#include "solvers/lanczos/plan.hpp"
#include "solvers/lobpcg.hpp"
#include "solvers/riemannian/riemannian.hpp"

namespace eigenscape::detail {

/// Up to this size the direct method is always the faster.
inline constexpr Index always_direct = 100;

/// With more than a sixth of the pairs wanted, a Lanczos basis would fill the space.
inline constexpr Index least_rows_per_pair = 6;
inline bool wants_most_of_space(Index n, Index k) { return least_rows_per_pair * k > n; }

template <Scalar T>
struct MethodChoice {
  SolverPointer<T> solver = {};  ///< Null for the direct method.
  /// After so many products the direct method takes over.
  std::optional<Index> patience = {};
};

/// After how many products an iteration has cost as much as the direct method.
template <Scalar T>
Index products_worth_direct(const Problem<T>& problem) {
  // Where the direct method is cheap, an iteration still gets a fair try.
  constexpr Index least_per_row = 3;
  constexpr Index least_extra = 1000;
  const Index n = problem.space().size;
  const LanczosPlan plan = plan_lanczos(problem, 0, default_width(problem.k, problem.A.hints()));
  const CostModel costs = problem.backend().cost_model();
  const double direct = std::min(direct_cost<T>(n) * costs.over_host,
                                 costs.eigensystem_per_column * static_cast<double>(n));
  const double steps = direct / plan.step_cost;
  return std::max(least_per_row * n + least_extra, static_cast<Index>(steps) * plan.width);
}

/// The method that the strategy names, if the space has room for it, or else the fastest.
template <Scalar T>
MethodChoice<T> choose_method(Problem<T>& problem, const Strategy<T>& strategy) {
  constexpr Index largest_fallback = 4000;  // Up to it the direct method takes seconds.
  const Index n = problem.space().size;
  const Index k = problem.k;
  if (is_riemannian(strategy.method)) {
    return {riemannian(problem, strategy.method)};
  }
  if (strategy.method == Method::lobpcg) {
    const Index width = lobpcg_width(k);
    return {lobpcg_fits(n, width) ? lobpcg(problem, width, strategy.preconditioner) : nullptr};
  }
  if (strategy.method == Method::direct ||
      !lanczos_fits(problem, default_width(k, problem.A.hints()))) {
    return {};
  }
  // The direct method knows only the plain inner product.
  const Index direct_products = n + k;
  const bool may_be_direct = strategy.method == Method::automatic && !problem.space().mass &&
                             direct_products <= problem.budget->left();
  if (may_be_direct && (n <= always_direct || wants_most_of_space(n, k))) {
    return {};
  }
  MethodChoice<T> choice{lanczos(problem, strategy.certify)};
  if (may_be_direct && n <= largest_fallback) {
    const Index patience = products_worth_direct(problem);
    if (patience + 2 * direct_products <= problem.budget->max_products()) {
      choice.patience = patience;
    }
  }
  return choice;
}

}  // namespace eigenscape::detail
