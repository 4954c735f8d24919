#include "estimate/pipeline.hpp"

#include "api/result.hpp"
#include "api/within.hpp"
#include "backend/host.hpp"
#include "core/text.hpp"
#include "estimate/error_bar.hpp"
#include "estimate/leftover.hpp"
#include "estimate/warm_start.hpp"

namespace eigenscape::detail {
namespace {

/// Two answers further apart than this, relatively, look different.
constexpr double notable_spread = 0.1;

/// An error this large is beyond a linearised model.
constexpr double useless_bound = 0.7;
/// Rounding, which no residual shows.
template <class T>
constexpr double least_bound = 20 * epsilon<T>;

template <class T>
Matrix<T> lifted_vectors(SampledSurrogate<T>& surrogate, const Matrix<T>& vectors) {
  const Space<T> space = surrogate.whole()->domain();
  const Tall<T> X = lifted(surrogate, space.upload(vectors));
  make_largest_entries_positive<T>(space, X);
  return space.download(X);
}

std::string outcome_in_words(const Refinement& found, bool is_exact, Status limit) {
  const std::string misfit = text("a misfit of ", digits(found.misfit, 3));
  if (is_exact && found.ending == Ending::rejected) {
    return text("fitted with ", misfit, ", but the answer is not unique: ", found.objection);
  }
  if (is_exact && !found.is_tested) {
    return text("fitted exactly, with ", misfit,
                "; turn certify on to test that nothing else fits");
  }
  if (is_exact) {
    return found.is_determined
               ? text("recovered exactly, with ", misfit)
               : text("fitted with ", misfit, ", but the data do not determine all of the answer");
  }
  switch (found.ending) {
    case Ending::target:
      return text("reached the tolerance, with ", misfit);
    case Ending::stationary:
      return text("converged to ", misfit);
    case Ending::slow:
      return text("stalled at ", misfit, " after ", found.iterations,
                  " iterations. Supply more data, or a lower rank");
    case Ending::rejected:
      return text("stalled at ", misfit, ": ", found.objection);
    default:
      return text("cut short at ", misfit, " by ", limit_in_words(limit));
  }
}

}  // namespace

template <Scalar T>
double Pipeline<T>::tol() const {
  return options_.tol.value_or(std::same_as<Real<T>, float> ? 1e-5 : 1e-8);
}

template <Scalar T>
Eigenpairs<T>& Pipeline<T>::warm_start(SampledSurrogate<T>& surrogate, std::optional<Index> rank,
                                       Index most) {
  if (!rank) {
    supported_ = supported_rank(surrogate, most, options_.seed, budget_);
  }
  Eigenpairs<T>& pairs = spectral_.emplace(leading_pairs(
      surrogate, rank.value_or(std::max<Index>(1, supported_.value_or(0))), options_, budget_));
  unlifted_ = std::exchange(pairs.vectors, lifted_vectors(surrogate, pairs.vectors));
  return pairs;
}

template <Scalar T>
Eigenpairs<T> Pipeline<T>::trial_start(SampledSurrogate<T>& surrogate, Index rank) {
  Eigenpairs<T> pairs =
      leading_pairs(surrogate, rank, {.certify = false, .seed = options_.seed}, budget_);
  pairs.vectors = lifted_vectors(surrogate, pairs.vectors);
  if (!spectral_) {
    spectral_ = pairs;
  }
  return pairs;
}

template <Scalar T>
bool Pipeline<T>::leaves_only_noise(const Tangent& tangent, std::string_view cause) {
  const bool is_noise = find_leftover(tangent, 1, options_.seed, budget_).count == 0;
  if (!is_noise) {
    notice(text("what the fit leaves does not look like noise, so ", cause));
  }
  return is_noise;
}

template <Scalar T>
FitReport Pipeline<T>::verdict(const Refinement& refinement) {
  FitReport report{{.message = {}, .method = refinement.method, .history = {}},
                   refinement.misfit,
                   false,
                   refinement.iterations,
                   std::exchange(notices_, {})};
  if (supported_ && !budget_.has_ended()) {
    report.notices.push_back(
        *supported_ > 0 ? text("rank ", *supported_, " stands out from the noise in the warm start")
                        : "no rank stands out from the noise, so it is 1");
  }
  std::string fault;
  if (spectral_ && !spectral_->ok()) {
    const bool has_converged = spectral_->report.status == Status::converged;
    fault = text("the warm start is not ", has_converged ? "certified" : "converged");
  }
  if (!options_.refine) {
    report.method = "spectral";
    report.status = fault.empty()         ? Status::converged
                    : budget_.has_ended() ? budget_.status()
                                          : Status::stagnated;
    report.message = text(fault.empty() ? "the warm start is not refined" : fault,
                          "; its misfit is ", digits(refinement.misfit, 3));
    return report;
  }
  if (!fault.empty()) {
    report.notices.push_back(fault);
  }
  const Ending ending = refinement.ending;
  if (ending == Ending::stationary && refinement.spread > notable_spread) {
    report.notices.push_back(text("another start ends at a relative distance of ",
                                  digits(refinement.spread, 2), ", so the finer detail is noise"));
  }
  const bool is_exact = refinement.is_exact<T>();
  report.recovered = is_exact && refinement.is_determined;
  report.message = outcome_in_words(refinement, is_exact, budget_.status());
  if (ending == Ending::interrupted) {
    report.status = budget_.status();
  } else if (ending == Ending::rejected || (ending == Ending::slow && !is_exact)) {
    report.status = Status::stagnated;
  }
  return report;
}

template <Scalar T>
std::optional<ErrorBar> Pipeline<T>::close(SampledSurrogate<T>& surrogate,
                                           const Refinement& refinement,
                                           const std::function<double()>& bound, double noise_share,
                                           FitReport& report) {
  const Report before = budget_.report();
  std::optional<ErrorBar> bar;
  if (options_.error_bar && budget_.affords(1)) {
    bar = bounds_warm_start()
              ? error_bar<T>(surrogate, unlifted_, noise_share, options_.seed, budget_)
              : ErrorBar{.bound = std::nan(""), .message = {}};
  }
  if (bar && options_.refine) {
    const bool is_open = refinement.is_exact<T>() && refinement.is_tested && !report.recovered;
    const double found = std::max(
        report.status == Status::converged && !is_open ? bound() : infinity, least_bound<T>);
    report.notices.insert(report.notices.end(), notices_.begin(), notices_.end());
    bar->solution_bound = found < useless_bound ? found : infinity;
    bar->message = text(found < useless_bound
                            ? text("the solution's relative error is at most ", digits(found, 2))
                            : "the data allow no bound on the solution's error",
                        bar->message.empty() ? "" : "; ", bar->message);
    bar->products = budget_.products() - before.products;
    bar->seconds = budget_.report().seconds - before.seconds;
    bar = budget_.has_ended() ? std::nullopt : bar;
  }
  if (options_.error_bar && !bar) {
    report.notices.emplace_back(no_error_bar);
  }
  count_whole_job(report, budget_);
  return bar;
}

#define INSTANTIATE(T) template class Pipeline<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
