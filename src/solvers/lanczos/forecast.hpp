#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/scalars.hpp"
#include "solvers/lanczos/tuning.hpp"

namespace eigenscape::detail {

/// Counts the steps on one filter, follows the worst residual from one convergence test to the
/// next, and says when another test is due.
class Forecast {
 public:
  explicit Forecast(Index first_test) : next_test_(first_test) {}

  void count_step() { ++steps_; }
  [[nodiscard]] Index steps() const { return steps_; }
  [[nodiscard]] bool is_test_due() const { return steps_ >= next_test_; }

  void test_after(Index steps) { next_test_ = steps_ + steps; }

  /// The residuals must still fall by the factor `excess`. A test costs `test_cost` steps.
  void note_test(double excess, double test_cost) {
    if (std::isfinite(excess)) {
      points_.push_back({steps_, std::log(std::max(excess, 1.0))});
    }
    const double done = points_.empty() ? 1 : static_cast<double>(points_.back().step);
    const double safe =
        std::min(remaining_steps() / tuning::forecast_error, done / tuning::parts_of_a_run);
    // This spacing makes the tests cost as much as the steps that are wasted after the last.
    const double balanced = std::sqrt(2 * test_cost * std::min(done, remaining_steps()));
    next_test_ = steps_ + std::lround(std::max({1.0, safe, balanced}));
  }

  /// Steps until convergence at the recent rate.
  [[nodiscard]] double remaining_steps() const {
    if (points_.size() < 2) {
      return infinity;
    }
    const Point& last = points_.back();
    auto earlier = points_.end() - 2;
    while (earlier != points_.begin() &&
           tuning::parts_of_a_run * (last.step - earlier->step) < last.step) {
      --earlier;
    }
    const double rate =
        (earlier->log_excess - last.log_excess) / static_cast<double>(last.step - earlier->step);
    return rate > 0 ? last.log_excess / rate : infinity;
  }

 private:
  struct Point {
    Index step;
    double log_excess;
  };

  std::vector<Point> points_;
  Index steps_ = 0;
  Index next_test_;
};

}  // namespace eigenscape::detail
