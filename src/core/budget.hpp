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

/// Counts the work of one run, keeps its history, and knows when it must end. The processes of a
/// team all end as soon as one of them would.
class Budget {
 public:
  struct Limits {
    Index max_products = 0;
    std::optional<double> time_limit = {};
    std::function<bool(const Progress&)> callback = {};
    std::function<void()> poll = {};
    std::function<bool(bool)> vote = {};
    /// On the products of inner solves and all others together. The budget above leaves those out.
    std::optional<Index> max_with_inner = {};
  };

  /// A run of its own within a larger job. It has its own counts, history and status, and may use
  /// what the job has left.
  struct InnerRun {
    Index max_products = 0;
    /// Off if its operator counts them in the job, where one product may stand for several.
    bool counts_products = true;
    /// In place of reporting each step to the job: asked after it whether to stop.
    std::function<bool()> must_stop = {};
  };

  explicit Budget(Limits limits);
  Budget(Budget& job, InnerRun run);

  /// The user or a job has set the limit, so it covers inner solves, and probes may use all of it.
  [[nodiscard]] bool is_strict() const { return limits_.max_with_inner.has_value(); }
  [[nodiscard]] Index left() const { return limits_.max_products - report_.products; }

  void count_pass(Index width);
  /// Whether the run may spend this many more products. The first refusal sets the status.
  [[nodiscard]] bool affords(Index products);
  /// The same question, for work that the run can do without.
  [[nodiscard]] bool has_left(Index products) const {
    return !has_ended() && products <= limits_.max_products - report_.products;
  }
  /// Polls, for long work that spends no products. @throws Interruption if the run has ended.
  void check();
  /// Counts a pass of an inner solve. @throws Interruption if the run cannot afford it.
  void count_inner_pass(Index width);
  /// While the condition holds, the budget counts as spent. An empty one lets the run go on.
  void pause_when(std::function<bool()> condition);
  [[nodiscard]] bool is_paused() const { return is_paused_; }
  void note_step(Index converged, double excess, bool certifying);
  void give_up() { report_.status = Status::stagnated; }
  /// Lets a run that has given up try another method. Returns whether it may go on.
  bool try_again() {
    report_.status = report_.status == Status::stagnated ? Status::converged : report_.status;
    return !has_ended();
  }

  /// Replaces the budget, and forgets that an earlier one was spent.
  void set_max_products(Index products);
  [[nodiscard]] Index max_products() const { return limits_.max_products; }

  [[nodiscard]] Index products() const { return report_.products; }
  [[nodiscard]] Index passes() const { return report_.passes; }
  [[nodiscard]] Status status() const { return report_.status; }
  [[nodiscard]] bool has_ended() const { return report_.status != Status::converged; }
  [[nodiscard]] Report report() const;

 private:
  [[nodiscard]] double seconds() const;
  [[nodiscard]] bool is_late();
  [[nodiscard]] bool anywhere(bool holds) const;

  Limits limits_;
  Budget* job_ = nullptr;
  bool counts_in_job_ = false;
  bool has_time_limit_ = anywhere(limits_.time_limit.has_value());
  bool has_callback_ = anywhere(limits_.callback != nullptr);
  std::function<bool()> pause_;
  bool is_paused_ = false;
  Report report_;
  Index inner_products_ = 0;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

}  // namespace eigenscape::detail
