// One budget for a job that makes several solves.
#pragma once

#include "decompose/input.hpp"
#include "decompose/solve.hpp"
#include "solvers/monitor.hpp"

namespace eigenscape::detail {

/// @throws InvalidArgument if an option is out of range.
template <class Options>
Monitor monitor_of(const Options& options, std::shared_ptr<Team> team = {}) {
  check_request(Request(EigenpairOptions<double>{
      .tol = options.tol, .max_products = options.max_products, .time_limit = options.time_limit}));
  return Monitor({options.max_products.value_or(std::numeric_limits<Index>::max()),
                  options.time_limit, options.callback, options.poll, std::move(team)});
}

/// Gives a solve what is left of the job's budget, up to `enough` products, and passes on its
/// steps.
template <class Solve, class Options>
Solve within(Solve solve, const Options& job, Monitor& monitor, Index enough) {
  solve.seed = job.seed;
  solve.max_products = std::clamp<Index>(monitor.max_products() - monitor.products(), 1, enough);
  solve.callback = [&monitor](const Progress& step) {
    monitor.note_step(step.converged, step.excess, step.certifying);
    return monitor.status() == Status::stopped;
  };
  if (job.time_limit) {
    solve.time_limit = std::max(0.0, *job.time_limit - monitor.report().seconds);
  }
  return solve;
}

/// Replaces the counts of one solve by those of the whole job.
inline void count_whole_job(Report& report, const Monitor& monitor) {
  Report counts = monitor.report();
  report.products = counts.products;
  report.passes = counts.passes;
  report.seconds = counts.seconds;
  report.history = std::move(counts.history);
}

inline constexpr const char* no_error_bar = "the run ended before the error bar was found";

}  // namespace eigenscape::detail
