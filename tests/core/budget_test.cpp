#include "core/budget.hpp"

#include <gtest/gtest.h>

namespace eigenscape::test {
namespace {

using detail::Budget;

TEST(Budget, AnAttemptsLimitEndsOnlyTheAttempt) {
  Budget run({.max_products = 100});
  run.count_pass(10);
  {
    Budget attempt = run.attempt({.most_products = 20});
    attempt.count_pass(8);
    EXPECT_TRUE(attempt.affords(2));
    EXPECT_FALSE(attempt.affords(3));
    EXPECT_EQ(attempt.status(), Status::product_limit);
    EXPECT_FALSE(attempt.was_too_slow());
  }
  EXPECT_EQ(run.products(), 18);
  EXPECT_TRUE(run.affords(82));
}

TEST(Budget, AnAttemptSaysThatItWasTooSlow) {
  Budget run({.max_products = 100});
  Budget attempt = run.attempt({.is_too_slow = [](const Budget& now) { return now.passes() > 1; }});
  attempt.count_pass(4);
  EXPECT_TRUE(attempt.affords(4));
  attempt.count_pass(4);
  EXPECT_FALSE(attempt.affords(4));
  EXPECT_TRUE(attempt.was_too_slow());
  EXPECT_FALSE(run.has_ended());
}

TEST(Budget, TheRunsOwnLimitOutlastsAnAttempt) {
  Budget run({.max_products = 5});
  Budget attempt = run.attempt({});
  EXPECT_FALSE(attempt.affords(6));
  EXPECT_EQ(run.status(), Status::product_limit);
  attempt.reserve(50);
  EXPECT_TRUE(run.affords(50));
  EXPECT_FALSE(run.affords(51));
}

TEST(Budget, AnInnerRunCountsInItsJobButFailsAlone) {
  std::vector<Index> seen;
  Budget job({.max_products = 100, .callback = [&](const Progress& step) {
                seen.push_back(step.products);
                return false;
              }});
  job.count_pass(30);
  Budget run(job, {.max_products = 10});
  run.count_pass(4);
  run.note_step(0, 2, false);
  EXPECT_FALSE(run.affords(7));
  EXPECT_EQ(run.report().history.at(0).products, 4);
  EXPECT_EQ(seen, std::vector<Index>{34});
  EXPECT_FALSE(job.has_ended());

  Budget counted_elsewhere(job, {.max_products = 10, .counts_products = false});
  counted_elsewhere.count_pass(4);
  EXPECT_EQ(job.products(), 34);
}

TEST(Budget, AJobsCallbackAndClockEndItsInnerRun) {
  Budget stopping({.max_products = 100, .callback = [](const Progress&) { return true; }});
  Budget stopped(stopping, {.max_products = 10});
  stopped.note_step(0, 2, false);
  EXPECT_EQ(stopped.status(), Status::stopped);

  Budget hurried({.max_products = 100, .time_limit = 0});
  Budget late(hurried, {.max_products = 10});
  EXPECT_THROW(late.check(), detail::Interruption);
  EXPECT_EQ(late.status(), Status::time_limit);
  EXPECT_EQ(hurried.status(), Status::time_limit);
}

}  // namespace
}  // namespace eigenscape::test
