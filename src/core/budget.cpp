#include "core/budget.hpp"

#include <limits>
#include <utility>

namespace eigenscape::detail {

double Budget::Run::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

void Budget::Run::poll() const {
  if (limits.poll) {
    limits.poll();
  }
}

Budget::Budget(Limits limits)
    : run_(std::make_shared<Run>(Run{std::move(limits)})),
      max_products_(run_->limits.max_products) {}

Budget::Budget(Budget& job, InnerRun run)
    : Budget(Limits{.max_products = run.max_products,
                    .is_strict = true,
                    .callback = [&job, must_stop = std::move(run.must_stop)](const Progress& step) {
                      if (must_stop) {
                        return must_stop();
                      }
                      job.note_step(step.converged, step.excess, step.certifying);
                      return job.status() == Status::stopped;
                    }}) {
  run_->job = &job;
  run_->counts_in_job = run.counts_products;
}

Budget::Budget(Attempt limits, Budget* whole)
    : run_(whole->run_),
      whole_(whole),
      max_products_(limits.most_products),
      is_too_slow_(std::move(limits.is_too_slow)) {}

Budget Budget::attempt(Attempt limits) { return {std::move(limits), this}; }

void Budget::count_pass(Index width) {
  run_->poll();
  if (run_->counts_in_job) {
    run_->job->count_pass(width);
  }
  run_->report.products += width;
  ++run_->report.passes;
}

void Budget::spend(Index width) {
  if (!affords(width)) {
    throw Interruption();
  }
  count_pass(width);
}

void Budget::count_inner_pass(Index width) {
  check();
  run_->inner_products += width;
  if (run_->counts_in_job) {
    run_->job->count_inner_pass(width);
  }
}

void Budget::note_step(Index converged, double excess, bool certifying) {
  Run& run = *run_;
  run.report.history.push_back({products() + run.inner_products, run.seconds(),
                                run.earlier_pairs + converged, excess, certifying});
  if (run.has_callback && run.report.status != Status::stopped &&
      run.anywhere(run.limits.callback && run.limits.callback(run.report.history.back()))) {
    run.report.status = Status::stopped;
  }
}

bool Budget::affords(Index products) {
  if (!has_ended() && products > left()) {
    if (limiter_->whole_ != nullptr) {
      limiter_->is_cut_short_ = true;
    } else {
      run_->report.status = Status::product_limit;
    }
  }
  if (!has_ended()) {
    note_if_late();
  }
  for (Budget* part = this; part != nullptr && !has_ended(); part = part->whole_) {
    if (part->is_too_slow_ && part->is_too_slow_(*this)) {
      part->was_too_slow_ = is_cut_short_ = true;
    }
  }
  return !has_ended();
}

void Budget::check() {
  for (const Budget* run = this; run != nullptr; run = run->run_->job) {
    run->run_->poll();
  }
  Status& status = run_->report.status;
  if (note_if_late() || status == Status::time_limit || status == Status::stopped) {
    throw Interruption();
  }
  if (is_strict() && products() + run_->inner_products >= run_->limits.max_products) {
    status = Status::product_limit;
    throw Interruption();
  }
}

bool Budget::note_if_late() {
  Run& run = *run_;
  const bool is_late =
      run.job != nullptr
          ? run.job->note_if_late()
          : run.has_time_limit &&
                run.anywhere(run.limits.time_limit && run.seconds() >= *run.limits.time_limit);
  if (is_late) {
    run.report.status = Status::time_limit;
  }
  return is_late;
}

void Budget::reserve(Index products) {
  if (products <= left()) {
    return;
  }
  limiter_->max_products_ = this->products() + products;
  for (Budget* part = this; part != nullptr; part = part->whole_) {
    part->is_cut_short_ = false;
  }
  if (run_->report.status == Status::product_limit) {
    run_->report.status = Status::converged;
  }
}

bool Budget::try_again() {
  if (run_->report.status == Status::stagnated) {
    run_->report.status = Status::converged;
  }
  return !has_ended();
}

Status Budget::status() const {
  if (whole_ == nullptr) {
    return run_->report.status;
  }
  return is_cut_short_ && !whole_->has_ended() ? Status::product_limit : whole_->status();
}

double Budget::excess() const {
  const std::vector<Progress>& steps = run_->report.history;
  return steps.empty() ? std::numeric_limits<double>::infinity() : steps.back().excess;
}

Report Budget::report() const {
  Report finished = run_->report;
  finished.products += run_->inner_products;
  finished.seconds = run_->seconds();
  return finished;
}

}  // namespace eigenscape::detail
