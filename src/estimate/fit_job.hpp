#pragma once

#include "api/conventions.hpp"
#include "core/budget.hpp"
#include "eigenscape/fit.hpp"
#include "refine/refinement.hpp"

namespace eigenscape::detail {

/// What the stages of any model's fit share: its options, one budget, and its notices.
class FitJob {
 public:
  /// @throws InvalidArgument if an option is out of range.
  explicit FitJob(const FitOptions& options);

  [[nodiscard]] const FitOptions& options() const { return options_; }
  [[nodiscard]] Budget& budget() { return budget_; }
  void notice(std::string words) { notices_.push_back(std::move(words)); }

  /// A start for a model whose answer is judged by itself. So it is rough, unless it is the answer.
  template <Scalar T>
  Eigenpairs<T> spectral_start(const Operator<T>& A, Index k, EigenpairOptions<T> solve,
                               const Conventions& conventions = {});

  /// For a start that the model has solved for itself.
  void note_start(bool is_ok) { has_failed_start_ = has_failed_start_ || !is_ok; }

  /// `outcome` says in words where the refinement or the start has ended.
  [[nodiscard]] FitReport conclude(const Refinement& refinement, const std::string& outcome);

 protected:
  const FitOptions& options_;
  Budget budget_;
  std::vector<std::string> notices_;

 private:
  bool has_failed_start_ = false;
};

/// One solve of a job, with no more products than are `enough`.
/// @throws Interruption if the job cannot afford to begin it.
template <Scalar T>
Eigenpairs<T> pairs_for_job(Budget& job, Index enough, const Operator<T>& A, Index k,
                            const EigenpairOptions<T>& solve, const Conventions& conventions = {});

/// What has ended a run with this status.
std::string_view limit_in_words(Status limit);

}  // namespace eigenscape::detail
