// surrogate ─▶ certified solve ─▶ the model's refinement ─▶ error bar ─▶ report
#pragma once

#include "estimate/fit_job.hpp"
#include "estimate/sampled_surrogate.hpp"
#include "estimate/tangent.hpp"

namespace eigenscape::detail {

/// The steps of a model that has a sampled surrogate. The error bar comes last, because only the
/// refinement shows whether the data are noiseless.
template <Scalar T>
class Pipeline : public FitJob {
 public:
  using FitJob::FitJob;

  [[nodiscard]] double tol() const;

  /// The leading pairs, lifted. Without a rank, the surrogate alone chooses one up to `most`.
  Eigenpairs<T>& warm_start(SampledSurrogate<T>& surrogate, std::optional<Index> rank,
                            Index most = 0);
  /// The same for a trial of a rank: rough, and not certified. The first stands in until there
  /// is a warm start.
  Eigenpairs<T> trial_start(SampledSurrogate<T>& surrogate, Index rank);
  [[nodiscard]] bool bounds_warm_start() const {
    return options_.error_bar && (options_.bounds_warm_start || !options_.refine);
  }

  /// A bound on the solution holds only if this does. If not, a notice says so.
  bool leaves_only_noise(const Tangent& tangent,
                         std::string_view cause = "the rank may be too low");

  /// For the surrogate of the last warm start. `bound` gives that of the solution, if it is wanted.
  /// See `error_bar` for the noise share.
  template <class Solution>
  Fit<T, Solution> finish(SampledSurrogate<T>& surrogate, Solution solution,
                          const Refinement& refinement, const std::function<double()>& bound,
                          double noise_share = 1) {
    FitReport report = verdict(refinement);
    std::optional<ErrorBar> bar = close(surrogate, refinement, bound, noise_share, report);
    return {std::move(spectral_), std::move(solution), std::move(report), std::move(bar)};
  }

 private:
  [[nodiscard]] FitReport verdict(const Refinement& refinement);
  std::optional<ErrorBar> close(SampledSurrogate<T>& surrogate, const Refinement& refinement,
                                const std::function<double()>& bound, double noise_share,
                                FitReport& report);

  std::optional<Eigenpairs<T>> spectral_;
  Matrix<T> unlifted_;
  std::optional<Index> supported_;  ///< The rank that the data chose.
};

}  // namespace eigenscape::detail
