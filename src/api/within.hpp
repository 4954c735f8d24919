// The solvers as steps of a larger job, under a budget that is nested in the job's.
#pragma once

#include "api/conventions.hpp"
#include "api/input.hpp"
#include "comm/team.hpp"
#include "core/budget.hpp"
#include "eigenscape/eigenpairs.hpp"
#include "eigenscape/svd.hpp"

namespace eigenscape::detail {

/// The budget of a job that makes several solves. Only the user limits it.
/// @throws InvalidArgument if an option is out of range.
template <class Options>
Budget budget_of(const Options& options, const TeamPointer& team = {}) {
  check_limits(options.tol, options.max_products, options.time_limit);
  return Budget(limits_of(options, {}, std::numeric_limits<Index>::max(), team));
}

/// What the job can give one solve that needs no more than `enough`.
inline Index share_of(const Budget& job, Index enough) {
  return std::clamp<Index>(job.left(), 1, enough);
}

/// Replaces the counts of one solve by those of the whole job.
inline void count_whole_job(Report& report, const Budget& job) {
  Report counts = job.report();
  report.products = counts.products;
  report.passes = counts.passes;
  report.seconds = counts.seconds;
  report.history = std::move(counts.history);
}

/// What a caller knows of a matrix that it has made itself.
template <Scalar T>
struct KnownOfMatrix {
  /// A power of two that brings the norm near one. Giving it vouches for A, which is not checked.
  std::optional<double> scale = {};
  /// (scale · A)ᴴ(scale · A), formed. It serves if it leaves the last value enough digits.
  MapPointer<T> gram = {};
};

// The budget replaces the options' limits, callback and poll. An operator that is spread over
// processes needs these to be called `jointly`.

template <Scalar T>
Eigenpairs<T> eigenpairs_within(Budget& budget, const Operator<T>& A, Index k,
                                const EigenpairOptions<T>& options,
                                const Conventions& conventions = {});

template <Scalar T>
Svd<T> svd_within(Budget& budget, const Operator<T>& A, Index k, const SvdOptions<T>& options,
                  const KnownOfMatrix<T>& known = {});

}  // namespace eigenscape::detail
