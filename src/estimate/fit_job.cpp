#include "estimate/fit_job.hpp"

#include "api/within.hpp"
#include "core/text.hpp"

namespace eigenscape::detail {

template <Scalar T>
Eigenpairs<T> pairs_for_job(Budget& job, Index enough, const Operator<T>& A, Index k,
                            const EigenpairOptions<T>& solve, const Conventions& conventions) {
  // The check of the input and the last residuals lie outside the solver's limit.
  const Index outside = 8 + 2 * k;
  if (!job.affords(2 * outside)) {
    throw Interruption();
  }
  Budget run(job, {.max_products = std::min(enough, job.left() - outside)});
  Eigenpairs<T> pairs = eigenpairs_within(run, A, k, solve, conventions);
  if (pairs.report.status == Status::product_limit && run.max_products() < enough) {
    std::ignore = job.affords(job.left() + 1);
  }
  return pairs;
}

FitJob::FitJob(const FitOptions& options) : options_(options), budget_(budget_of(options)) {}

template <Scalar T>
Eigenpairs<T> FitJob::spectral_start(const Operator<T>& A, Index k, EigenpairOptions<T> solve,
                                     const Conventions& conventions) {
  // More would cost as much as the steps that they could save.
  constexpr double tol_of_a_guess = 1e-3;
  const Index enough = options_.refine ? 100 + 200 * k : default_budget(A.rows(), k);
  solve.certify = options_.certify && !options_.refine;
  solve.tol = options_.refine ? std::optional(solve.tol.value_or(tol_of_a_guess)) : std::nullopt;
  solve.seed = options_.seed;
  Eigenpairs<T> pairs = pairs_for_job(budget_, enough, A, k, solve, conventions);
  note_start(pairs.ok());
  return pairs;
}

FitReport FitJob::conclude(const Refinement& refinement, const std::string& outcome) {
  FitReport report{{.message = outcome,
                    .method = options_.refine ? refinement.method : "spectral",
                    .history = {}},
                   refinement.misfit,
                   false,
                   refinement.iterations,
                   std::exchange(notices_, {})};
  std::string fault;
  if (budget_.has_ended()) {
    fault = text("cut short by ", limit_in_words(budget_.status()));
  } else if (refinement.ending == Ending::rejected) {
    fault = refinement.objection;
  } else if (!options_.refine) {
    report.message += has_failed_start_ ? "" : "; the warm start is not refined";
    fault = has_failed_start_ ? "the warm start is not converged or not certified" : "";
  } else if (refinement.ending == Ending::slow) {
    fault = text("stalled after ", refinement.iterations, " iterations");
  }
  if (!fault.empty()) {
    report.status = budget_.has_ended() ? budget_.status() : Status::stagnated;
    report.message = text(outcome, "; ", fault);
  }
  count_whole_job(report, budget_);
  return report;
}

std::string_view limit_in_words(Status limit) {
  return limit == Status::stopped      ? "the callback"
         : limit == Status::time_limit ? "the time limit"
                                       : "the budget of products";
}

#define INSTANTIATE(T)                                                                          \
  template Eigenpairs<T> pairs_for_job(Budget&, Index, const Operator<T>&, Index,               \
                                       const EigenpairOptions<T>&, const Conventions&);         \
  template Eigenpairs<T> FitJob::spectral_start(const Operator<T>&, Index, EigenpairOptions<T>, \
                                                const Conventions&);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace eigenscape::detail
