#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <memory>
#include <optional>

#include "eigenscape/report.hpp"

namespace eigenscape::detail {

/// Unwinds work that cannot return early, once the budget's status says that the run has ended.
struct Interruption : std::exception {};

/// Counts the work of one run, keeps its history, and knows when it must end. Budgets nest, and an
/// inner one must not outlive the outer.
class Budget {
 public:
  struct Limits {
    Index max_products = 0;
    bool is_strict = false;  ///< The products of inner solves, such as MINRES, count against it.
    std::optional<double> time_limit = {};
    std::function<bool(const Progress&)> callback = {};
    std::function<void()> poll = {};
    /// Whether something holds on any process, so that all end as soon as one of them would.
    std::function<bool(bool)> vote = {};
  };

  /// A run of its own within a larger job. It has its own counts, history and status, and ends with
  /// the job's time and callback.
  struct InnerRun {
    Index max_products = 0;
    /// Off if its operator counts them in the job, where one product may stand for several.
    bool counts_products = true;
    /// In place of reporting each step to the job: asked after it whether to stop.
    std::function<bool()> must_stop = {};
  };

  using Criterion = std::function<bool(const Budget&)>;

  /// A part of a run that may be given up for another method. It shares the run's counts, and its
  /// own limits end only the attempt.
  struct Attempt {
    std::optional<Index> most_products = {};  ///< Counted from the start of the run.
    Criterion is_too_slow = {};
  };

  explicit Budget(Limits limits);
  Budget(Budget& job, InnerRun run);
  [[nodiscard]] Budget attempt(Attempt limits);

  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  ~Budget() = default;

  void count_pass(Index width);
  /// Counts a pass of work that cannot return early. @throws Interruption unless it is affordable.
  void spend(Index width);
  /// Counts a pass of an inner solve. @throws Interruption if the run cannot afford it.
  void count_inner_pass(Index width);
  void note_step(Index converged, double excess, bool certifying);
  /// Later steps report these pairs as converged, beside their own.
  void count_as_converged(Index pairs) { run_->earlier_pairs = pairs; }

  /// Whether the run may spend this many more products. The first refusal sets the status.
  [[nodiscard]] bool affords(Index products);
  /// The same question, for work that the run can do without.
  [[nodiscard]] bool has_left(Index products) const { return !has_ended() && products <= left(); }
  /// Polls, for long work that spends no products. @throws Interruption if the run has ended.
  void check();
  /// `check`, for code that takes a poll.
  [[nodiscard]] std::function<void()> as_poll() {
    return [this] { check(); };
  }

  /// Raises the limit, if need be, to leave this many products for work that it is not meant for.
  void reserve(Index products);
  void give_up() { run_->report.status = Status::stagnated; }
  /// Lets a run that has given up try another method. Returns whether it may go on.
  bool try_again();

  [[nodiscard]] Index max_products() const { return *limiter_->max_products_; }
  [[nodiscard]] Index left() const { return max_products() - products(); }
  [[nodiscard]] bool is_strict() const { return run_->limits.is_strict; }
  [[nodiscard]] Index products() const { return run_->report.products; }
  [[nodiscard]] Index passes() const { return run_->report.passes; }
  /// An attempt that has met a limit of its own says `product_limit`.
  [[nodiscard]] Status status() const;
  [[nodiscard]] bool has_ended() const { return status() != Status::converged; }
  /// Whether this attempt's criterion has ever held.
  [[nodiscard]] bool was_too_slow() const { return was_too_slow_; }
  /// As of the last step. Infinite before the first.
  [[nodiscard]] double excess() const;
  [[nodiscard]] Report report() const;

 private:
  /// What a run and its attempts share.
  struct Run {
    Limits limits;
    Budget* job = nullptr;
    bool counts_in_job = false;
    bool has_time_limit = anywhere(limits.time_limit.has_value());
    bool has_callback = anywhere(limits.callback != nullptr);
    Report report = {};
    Index inner_products = 0;
    Index earlier_pairs = 0;
    std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();

    [[nodiscard]] bool anywhere(bool holds) const {
      return limits.vote ? limits.vote(holds) : holds;
    }
    [[nodiscard]] double seconds() const;
    void poll() const;
  };

  Budget(Attempt limits, Budget* whole);
  /// Ends the run, and the jobs around it, if their time is up. Returns whether it is.
  bool note_if_late();

  std::shared_ptr<Run> run_;
  Budget* whole_ = nullptr;  ///< Of an attempt.
  std::optional<Index> max_products_;
  Budget* limiter_ = max_products_ ? this : whole_->limiter_;  ///< The nearest with a limit.
  Criterion is_too_slow_;
  bool was_too_slow_ = false;
  bool is_cut_short_ = false;
};

}  // namespace eigenscape::detail
