// The policies of Lanczos, on made-up Ritz values: no product is taken.
#include <gtest/gtest.h>

#include "backend/cpu/cpu_backend.hpp"
#include "solvers/lanczos/filter_policy.hpp"
#include "solvers/lanczos/rounding_policy.hpp"

namespace eigenscape::test {
namespace {

/// An operator whose rounded copy has this error, or that has none.
class Unapplied final : public detail::LinearMap<double> {
 public:
  explicit Unapplied(std::optional<double> error = {})
      : LinearMap(detail::cpu_space<double>(100'000), detail::cpu_space<double>(100'000)),
        error_(error) {}

  void apply(detail::ConstBlock<double> /*X*/, detail::Block<double> /*Y*/) const override {
    ADD_FAILURE() << "a policy took a product";
  }
  [[nodiscard]] detail::Hints hints() const override { return {}; }
  [[nodiscard]] detail::Rounded<detail::MapPointer<double>> rounded(
      detail::CopyRequest /*request*/) const override {
    ++copies;
    return {error_ ? std::make_shared<Unapplied>() : nullptr, error_.value_or(0)};
  }

  mutable int copies = 0;

 private:
  std::optional<double> error_;
};

/// Two wanted values on a spectrum from −1 to 1.
struct MadeUpRun {
  explicit MadeUpRun(double tol, std::optional<double> error = {}, Index max_products = 100'000)
      : A(std::make_shared<Unapplied>(error)),
        budget({.max_products = max_products}),
        problem(A, 1, 2, Which::largest, {{tol}, {detail::epsilon<double>, 1}}, 0, budget) {}

  /// Forty Ritz values, with the top two this far above the next.
  [[nodiscard]] detail::Assessment<double> ritz(double gap, double residual) const {
    detail::Assessment<double> now{.ritz = {}, .wanted = 2, .excess = 1e6};
    for (int i = 0; i < 38; ++i) {
      now.values.push_back(-1 + (2 - 2 * gap) * i / 37);
    }
    now.values.insert(now.values.end(), {1 - gap, 1});
    now.ritz.values = now.values;
    now.ritz.residuals.assign(40, residual);
    now.order = problem.most_wanted_first(now.values);
    return now;
  }

  std::shared_ptr<Unapplied> A;
  detail::Budget budget;
  detail::Problem<double> problem;
};

/// After `done` steps at a steady rate, with `remaining` to go.
detail::Forecast forecast_of(int done, int remaining) {
  detail::Forecast forecast(1);
  for (int step = 1; step <= done; ++step) {
    forecast.count_step();
    forecast.note_test(std::exp(0.01 * (done + remaining - step)), 0);
  }
  return forecast;
}

detail::LanczosPlan plan_with_overhead(double overhead) {
  return {.width = 4, .capacity = 40, .overhead = overhead, .least_overhead = overhead / 2};
}

TEST(Forecast, ExtrapolatesASteadyRateAndSpacesDearTests) {
  detail::Forecast forecast = forecast_of(40, 300);
  EXPECT_NEAR(forecast.remaining_steps(), 300, 1e-6);
  forecast.count_step();
  EXPECT_FALSE(forecast.is_test_due());
  EXPECT_EQ(forecast_of(1, 300).remaining_steps(), detail::infinity);
}

TEST(FilterPolicy, DampsAllButTheWantedValuesOfASlowRun) {
  MadeUpRun run(1e-8);
  detail::FilterPolicy<double> policy(run.problem, plan_with_overhead(5), true);
  ASSERT_TRUE(policy.improve(run.ritz(1e-3, 1e-4), forecast_of(100, 500)));
  const detail::Chebyshev& p = run.problem.filter;
  EXPECT_EQ(p.degree % 2, 1);
  EXPECT_LE(p.lower, -1);
  EXPECT_NEAR(p(1 - 1e-3), 2, 0.1);
  EXPECT_LT(p(1 + 1e-4), detail::tuning::greatest_range);
  EXPECT_FALSE(policy.improve(run.ritz(1e-3, 1e-4), forecast_of(100, 500)));
}

TEST(FilterPolicy, CutsBelowTheLockedValuesToo) {
  MadeUpRun run(1e-8);
  detail::FilterPolicy<double> policy(run.problem, plan_with_overhead(5), true);
  detail::Assessment<double> now = run.ritz(1e-3, 1e-4);
  now.last_locked = 0.99;
  ASSERT_TRUE(policy.improve(now, forecast_of(100, 500)));
  EXPECT_LT(run.problem.filter.upper, 0.99);
}

TEST(FilterPolicy, StaysOffWhereItCannotPay) {
  const auto turns_on = [](double overhead, int done, int remaining, Index max_products,
                           bool is_first_round) {
    MadeUpRun run(1e-8, {}, max_products);
    detail::FilterPolicy<double> policy(run.problem, plan_with_overhead(overhead), is_first_round);
    return policy.improve(run.ritz(1e-3, 1e-4), forecast_of(done, remaining)) ||
           run.problem.filter.is_active();
  };
  EXPECT_TRUE(turns_on(5, 100, 500, 100'000, true));
  EXPECT_FALSE(turns_on(0.5, 100, 500, 100'000, true)) << "products are dear";
  EXPECT_FALSE(turns_on(5, 11, 500, 100'000, true)) << "the extent is not yet known";
  EXPECT_FALSE(turns_on(5, 100, 10, 100'000, true)) << "the run is nearly done";
  EXPECT_FALSE(turns_on(5, 100, 500, 50, true)) << "the budget would not refill the basis";
  EXPECT_FALSE(turns_on(5, 100, 70, 100'000, false)) << "finding the extent would not pay";
}

TEST(RoundingPolicy, TurnsToTheCopyOnceItsErrorCannotReachThePairs) {
  MadeUpRun run(1e-10, 1e-9);
  detail::RoundingPolicy<double> policy(run.problem, true);
  EXPECT_FALSE(policy.consider(run.ritz(0.1, 0.05), forecast_of(10, 50)));
  EXPECT_EQ(run.A->copies, 0);
  EXPECT_TRUE(policy.consider(run.ritz(0.1, 1e-3), forecast_of(10, 50)));
  EXPECT_NE(policy.copy(), nullptr);
  policy.stop();
  EXPECT_EQ(policy.copy(), nullptr);
}

TEST(RoundingPolicy, StaysExactWhereTheCopyCannotPayOrWouldHarm) {
  const auto rounds = [](std::optional<double> error, int remaining, bool is_first_round) {
    MadeUpRun run(1e-8, error);
    detail::RoundingPolicy<double> policy(run.problem, is_first_round);
    policy.consider(run.ritz(0.1, 1e-3), forecast_of(10, remaining));
    policy.consider(run.ritz(0.1, 1e-3), forecast_of(11, remaining));
    EXPECT_LE(run.A->copies, 1);
    return policy.copy() != nullptr;
  };
  EXPECT_TRUE(rounds(1e-9, 50, true));
  EXPECT_FALSE(rounds({}, 50, true)) << "there is no copy";
  EXPECT_FALSE(rounds(1e-5, 50, true)) << "the copy is coarser than usual";
  EXPECT_FALSE(rounds(1e-9, 5, true)) << "the run is nearly done";
  EXPECT_FALSE(rounds(1e-9, 50, false)) << "a later round must mend the first";
}

}  // namespace
}  // namespace eigenscape::test
