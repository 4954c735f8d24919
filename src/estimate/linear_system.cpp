#include "estimate/linear_system.hpp"

#include "backend/host.hpp"
#include "transforms/inverter.hpp"

namespace eigenscape::detail {
namespace {

/// Twice what finding an order costs.
constexpr Index steps_worth_an_order = 200;
/// Each step carries news one link further, and it must cross the graph several times.
constexpr Index steps_per_depth = 10;
constexpr Index fewest_expected_steps = 50;
/// In the units of `Hints::cost`.
constexpr double step_per_entry = 4;
constexpr double step_per_row = 30;

}  // namespace

SystemPlan::SystemPlan(const LinkGraph& graph, Index depth, Index border)
    : expected_steps(fewest_expected_steps + steps_per_depth * depth),
      graph_(graph),
      border_(border) {}

const Elimination& SystemPlan::order(Budget& budget) {
  const auto pattern = [&](const EntryVisitor<double>& visit) {
    for (const auto [i, j] : graph_.links()) {
      visit(i, j, 1);
      visit(j, i, 1);
    }
    for (Index c = graph_.size(); c < graph_.size() + border_; ++c) {
      for (Index i = 0; i < c; ++i) {
        visit(i, c, 1);
        visit(c, i, 1);
      }
    }
  };
  return order_ ? *order_
                : order_.emplace(Entries<double>{graph_.size() + border_, false, pattern},
                                 budget.as_poll());
}

void LinearSystem::forget() {
  factors_.reset();
  steps_ = 0;
}

Elimination& LinearSystem::order() {
  return order_ ? *order_ : order_.emplace(plan_.order(budget_).in_blocks(A_.block()));
}

double LinearSystem::steps_worth_factors() {
  const double step = step_per_entry * static_cast<double>(A_.view().values.size()) +
                      step_per_row * static_cast<double>(A_.size());
  const bool fits = factors_fit(bytes_to_factorise<double>(order()));
  return fits ? order().fill().cost() / step : infinity;
}

bool LinearSystem::prefers_factors() {
  const double steps = steps_worth_factors();
  plan_.has_chosen_factors =
      plan_.has_chosen_factors || steps < static_cast<double>(steps_ + plan_.expected_steps);
  return plan_.has_chosen_factors && std::isfinite(steps);
}

const std::shared_ptr<const Factors<double>>& LinearSystem::factors() {
  if (!factors_) {
    budget_.check();
    require_memory(bytes_to_factorise<double>(order().improve(budget_.as_poll())),
                   "factorising the graph's matrix", "Use fewer measurements.");
    factors_ = definite_ldl<double>({A_.size(), false, {}, A_.view()}, order(), budget_.as_poll());
  }
  return *factors_;
}

/// On the matrix with a unit diagonal, and a right side near one.
CgResult LinearSystem::iterate(const Vector& b, CgLimits limits) {
  const Index n = A_.size();
  Vector scales(n);
  Vector right(n);
  double unit = std::numeric_limits<double>::min();
  for (Index i = 0; i < n; ++i) {
    if (!(A_.diagonal(i) > 0)) {
      return {};
    }
    scales[i] = 1 / std::sqrt(A_.diagonal(i));
    right[i] = scales[i] * b[i];
    unit = std::max(unit, std::abs(right[i]));
  }
  update(right, 0, right, 1 / unit);
  stored_ = stored_ ? stored_ : cpu_matrix(A_.view());
  Vector scaled_x(n);
  const auto apply = [&](const Vector& x, Vector& y) {
    std::ranges::transform(x, scales, scaled_x.begin(), std::multiplies{});
    budget_.count_pass(1);
    stored_->multiply(as_column<double>(scaled_x), {y.data(), n, 1}, {}, false);
    std::ranges::transform(y, scales, y.begin(), std::multiplies{});
    ++steps_;
  };
  CgResult found = conjugate_gradients({apply}, std::move(right), limits, budget_);
  if (budget_.has_ended()) {
    throw Interruption();
  }
  for (Index i = 0; i < n; ++i) {
    found.x[i] *= unit * scales[i];
  }
  return found;
}

/// The iteration goes on until it has cost as much as the alternative.
std::optional<Vector> LinearSystem::solve(Vector b, double residual) {
  if (!plan_.has_order() && plan_.expected_steps < steps_worth_an_order) {
    if (CgResult found = iterate(b, {residual, steps_worth_an_order}); found.has_converged) {
      return std::move(found.x);
    }
  }
  if (!prefers_factors()) {
    const double worth = steps_worth_factors() - static_cast<double>(steps_);
    const double hopeless = 1000 + 10 * static_cast<double>(A_.size());
    CgResult found = iterate(b, {residual, static_cast<Index>(std::min(worth, hopeless))});
    if (found.has_converged || !(found.least > 0) || std::isinf(worth)) {
      return found.has_converged ? std::optional(std::move(found.x)) : std::nullopt;
    }
    plan_.has_chosen_factors = true;
  }
  budget_.spend(1);
  if (!factors()) {
    return std::nullopt;
  }
  const View<double> x{b.data(), A_.size(), 1};
  factors()->apply<double>(Action::solve, x, x);
  return b;
}

}  // namespace eigenscape::detail
