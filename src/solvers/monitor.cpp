#include "solvers/monitor.hpp"

#include <utility>

#include "backend/team.hpp"

namespace eigenscape::detail {

Monitor::Monitor(Limits limits) : limits_(std::move(limits)) {}

bool Monitor::anywhere(bool holds) const { return limits_.team ? limits_.team->any(holds) : holds; }

void Monitor::count_pass(Index width) {
  if (limits_.poll) {
    limits_.poll();
  }
  report_.products += width;
  ++report_.passes;
}

void Monitor::count_run(const Report& run) {
  const std::size_t steps = std::min(run.history.size(), report_.history.size());
  for (std::size_t back = 1; back <= steps; ++back) {
    report_.history[report_.history.size() - back].products +=
        run.history[run.history.size() - back].products;
  }
  report_.products += run.products;
  report_.passes += run.passes;
}

bool Monitor::affords(Index products) {
  if (!has_ended() && products > limits_.max_products - report_.products) {
    report_.status = Status::product_limit;
  }
  if (!has_ended() && is_late()) {
    report_.status = Status::time_limit;
  }
  if (!has_ended() && pause_ && pause_()) {
    report_.status = Status::product_limit;
    is_paused_ = true;
  }
  return !has_ended();
}

void Monitor::check() {
  if (limits_.poll) {
    limits_.poll();
  }
  if (is_late()) {
    report_.status = Status::time_limit;
  }
  if (report_.status == Status::time_limit || report_.status == Status::stopped) {
    throw Interruption();
  }
  if (limits_.max_with_inner && report_.products + inner_products_ >= *limits_.max_with_inner) {
    report_.status = Status::product_limit;
    throw Interruption();
  }
}

void Monitor::count_inner_pass(Index width) {
  check();
  inner_products_ += width;
}

void Monitor::pause_when(std::function<bool()> condition) {
  pause_ = std::move(condition);
  if (std::exchange(is_paused_, false)) {
    set_max_products(limits_.max_products);
  }
}

bool Monitor::is_late() const {
  return has_time_limit_ && anywhere(limits_.time_limit && seconds() >= *limits_.time_limit);
}

void Monitor::note_step(Index converged, double excess, bool certifying) {
  report_.history.push_back(
      {report_.products + inner_products_, seconds(), converged, excess, certifying});
  if (has_callback_ && anywhere(limits_.callback && limits_.callback(report_.history.back()))) {
    report_.status = Status::stopped;
  }
}

void Monitor::set_max_products(Index products) {
  limits_.max_products = products;
  if (report_.status == Status::product_limit) {
    report_.status = Status::converged;
  }
}

Report Monitor::report() const {
  Report finished = report_;
  finished.products += inner_products_;
  finished.seconds = seconds();
  return finished;
}

double Monitor::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
}

}  // namespace eigenscape::detail
