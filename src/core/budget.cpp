#include "core/budget.hpp"

#include <utility>

namespace eigenscape::detail {

Budget::Budget(Limits limits) : limits_(std::move(limits)) {}

Budget::Budget(Budget& job, InnerRun run)
    : limits_{.max_products = run.max_products,
              .callback =
                  [&job, must_stop = std::move(run.must_stop)](const Progress& step) {
                    if (must_stop) {
                      return must_stop();
                    }
                    job.note_step(step.converged, step.excess, step.certifying);
                    return job.status() == Status::stopped;
                  },
              .poll = job.limits_.poll,
              .max_with_inner = run.max_products},
      job_(&job),
      counts_in_job_(run.counts_products) {}

bool Budget::anywhere(bool holds) const { return limits_.vote ? limits_.vote(holds) : holds; }

void Budget::count_pass(Index width) {
  if (limits_.poll) {
    limits_.poll();
  }
  report_.products += width;
  ++report_.passes;
  if (counts_in_job_) {
    job_->count_pass(width);
  }
}

bool Budget::affords(Index products) {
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

void Budget::check() {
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

void Budget::count_inner_pass(Index width) {
  check();
  inner_products_ += width;
}

void Budget::pause_when(std::function<bool()> condition) {
  pause_ = std::move(condition);
  if (std::exchange(is_paused_, false)) {
    set_max_products(limits_.max_products);
  }
}

bool Budget::is_late() {
  if (job_ != nullptr) {
    return job_->is_late();
  }
  return has_time_limit_ && anywhere(limits_.time_limit && seconds() >= *limits_.time_limit);
}

void Budget::note_step(Index converged, double excess, bool certifying) {
  report_.history.push_back(
      {report_.products + inner_products_, seconds(), converged, excess, certifying});
  if (has_callback_ && anywhere(limits_.callback && limits_.callback(report_.history.back()))) {
    report_.status = Status::stopped;
  }
}

void Budget::set_max_products(Index products) {
  limits_.max_products = products;
  if (report_.status == Status::product_limit) {
    report_.status = Status::converged;
  }
}

Report Budget::report() const {
  Report finished = report_;
  finished.products += inner_products_;
  finished.seconds = seconds();
  return finished;
}

double Budget::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
}

}  // namespace eigenscape::detail
