#pragma once

#include <functional>
#include <utility>

#include "eigenscape/scalar.hpp"

namespace eigenscape::detail {

/// Called every few milliseconds of a long job, on the caller's thread. It may throw, or be empty.
using Poll = std::function<void()>;

/// Polls by the work done, so it reads no clock. Only one thread may use it.
class Poller {
 public:
  /// A step is a visit to one entry of an array. The dense kernels do this many products in one.
  static constexpr Index products_per_step = 64;
  /// Products that one thread may do between polls: some milliseconds' worth.
  static constexpr Index products_per_round = Index{1} << 26;
  /// Tens of milliseconds if every step misses the cache.
  static constexpr Index steps_per_poll = Index{1} << 18;

  explicit Poller(Poll poll) : poll_(std::move(poll)) {}

  void count(Index steps) {
    if ((steps_left_ -= steps) < 0 && poll_) {
      steps_left_ = steps_per_poll;
      poll_();
    }
  }

  void count_products(Index products) { count(1 + products / products_per_step); }

 private:
  Poll poll_;
  Index steps_left_ = 0;
};

}  // namespace eigenscape::detail
