#include "models/pipeline.hpp"

#include "api/result.hpp"
#include "api/within.hpp"
#include "backend/host.hpp"
#include "core/text.hpp"
#include "models/corner.hpp"
#include "models/error_bar.hpp"

namespace eigenscape::detail {
namespace {

/// Well below the statistical error of any warm start.
constexpr double rough_tol = 1e-2;

std::string outcome_in_words(const Refinement& found, bool is_exact, Status limit) {
  const std::string misfit = text("a misfit of ", digits(found.misfit, 3));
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
    case Ending::ambiguous:
      return text("stalled at ", misfit,
                  ": other starts end at other answers, so this is no recovery. Supply more data, "
                  "or check the model");
    case Ending::overfitted:
      return text("stalled at ", misfit,
                  ": no exact fit was found, and the entries are too few to go without a ridge. "
                  "Leave the ridge out");
    case Ending::useless:
      return text("stalled at ", misfit,
                  ": it predicts held-out entries no better than a constant. Supply more entries");
    case Ending::asymmetric:
      return text("stalled at ", misfit,
                  ": the exact fit is not symmetric. Turn that option off, or supply more entries");
    case Ending::chance:
      return text("stalled at ", misfit,
                  ": shuffled measurements are fitted as well. Supply more, and check that their "
                  "order matches the design");
    default:
      return text("cut short at ", misfit, " by ",
                  limit == Status::stopped      ? "the callback"
                  : limit == Status::time_limit ? "the time limit"
                                                : "the budget of products");
  }
}

}  // namespace

template <Scalar T>
Pipeline<T>::Pipeline(const FitOptions& options) : options_(options), budget_(budget_of(options)) {}

template <Scalar T>
double Pipeline<T>::tol() const {
  return options_.tol.value_or(std::same_as<Real<T>, float> ? 1e-5 : 1e-8);
}

template <Scalar T>
Eigenpairs<T> Pipeline<T>::solve(SampledSurrogate<T>& surrogate, Index rank) {
  // Where the data show nothing, the top values crowd, and finding them exactly would not help.
  const Index enough = options_.certify ? 1000 + 400 * rank : 200 + 100 * rank;
  const auto filled = [&](auto options) {
    options.certify = options_.certify;
    if (!options_.certify) {
      options.tol = rough_tol;
    }
    options.seed = options_.seed;
    return options;
  };
  if (const std::optional<Corner<T>> corner = surrogate.corner()) {
    return pairs_from_corner(*corner, rank, filled(SvdOptions<T>{}), budget_, enough);
  }
  Budget run(budget_, {.max_products = share_of(budget_, enough), .counts_products = false});
  return eigenpairs_within(
      run, Operator<T>(std::make_shared<WorkingMap<T>>(surrogate.whole(), 1, budget_)), rank,
      filled(EigenpairOptions<T>{}));
}

template <Scalar T>
Eigenpairs<T>& Pipeline<T>::warm_start(SampledSurrogate<T>& surrogate, std::optional<Index> rank,
                                       Index most) {
  if (!rank) {
    supported_ = supported_rank(surrogate, most, options_.seed, budget_);
  }
  const MapPointer<T> Y = surrogate.whole();
  Eigenpairs<T>& pairs = spectral_.emplace(
      solve(surrogate, rank.value_or(std::max<Index>(1, supported_.value_or(0)))));
  unlifted_ = pairs.vectors;
  const Tall<T> X = lifted(surrogate, Y->domain().upload(unlifted_));
  make_largest_entries_positive<T>(Y->domain(), X);
  pairs.vectors = Y->domain().download(X);
  return pairs;
}

template <Scalar T>
FitReport Pipeline<T>::verdict(const Refinement& refinement) const {
  FitReport report{{.message = {}, .method = refinement.method, .history = {}},
                   refinement.misfit,
                   false,
                   refinement.iterations,
                   notices_};
  if (supported_ && !budget_.has_ended()) {
    report.notices.push_back(
        *supported_ > 0
            ? text("rank ", *supported_, " stands out from the noise",
                   refinement.misfit > exact_misfit<T> ? "; a higher one may still fit better" : "")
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
  if (ending == Ending::stationary && refinement.spread > 0.1) {
    report.notices.push_back(text("another start ends at a relative distance of ",
                                  digits(refinement.spread, 2), ", so the finer detail is noise"));
  }
  const bool is_exact = refinement.misfit <= exact_misfit<T> && ending != Ending::interrupted;
  report.recovered = is_exact && refinement.is_determined;
  report.message = outcome_in_words(refinement, is_exact, budget_.status());
  if (ending == Ending::interrupted) {
    report.status = budget_.status();
  } else if (!is_exact && ending != Ending::target && ending != Ending::stationary) {
    report.status = Status::stagnated;
  }
  return report;
}

template <Scalar T>
std::optional<ErrorBar> Pipeline<T>::close(SampledSurrogate<T>& surrogate, double noise_share,
                                           FitReport& report) {
  std::optional<ErrorBar> bar;
  if (options_.error_bar && budget_.affords(1)) {
    bar = error_bar<T>(surrogate, unlifted_, noise_share, options_.seed, budget_);
  }
  if (options_.error_bar && !bar) {
    report.notices.emplace_back(no_error_bar);
  }
  count_whole_job(report, budget_);
  return bar;
}

Index check_rank(std::optional<Index> rank, Index size, double measurements,
                 const std::function<double(Index)>& unknowns, bool refines) {
  if (rank && (*rank < 1 || *rank > size)) {
    refuse("the rank is ", *rank, ". For this matrix, choose it from 1 to ", size, ".");
  }
  Index most = 0;
  while (most < size && unknowns(most + 1) < measurements) {
    ++most;
  }
  if (refines && rank.value_or(1) > most) {
    refuse("the data hold ", static_cast<Index>(measurements), " real numbers, too few for the ",
           static_cast<Index>(unknowns(rank.value_or(1))), " unknowns",
           size > 1 ? text(" of rank ", rank.value_or(1)) : "", ". Supply more measurements",
           most > 0 ? text(", or choose a rank of at most ", most, ".") : ".");
  }
  return std::max<Index>(most, 1);
}

template <Scalar T>
double check_measurements(std::span<const T> y, Index rows) {
  if (std::ssize(y) != rows) {
    refuse("A takes ", rows, " measurements, but y has ", y.size(),
           ". Give one for each row of A.");
  }
  const Entry<T> largest = cpu_backend<T>()->largest_entries({y.data(), rows, 1}, 0)[0];
  if (!is_finite(largest.value)) {
    refuse("measurement ", largest.row,
           " (from 0) is NaN or infinite. Leave it out, along with its row of A.");
  }
  if (largest.value == T{}) {
    refuse("all measurements are zero, so there is nothing to recover. Check the data.");
  }
  return std::abs(largest.value);
}

#define INSTANTIATE(T)        \
  template class Pipeline<T>; \
  template double check_measurements(std::span<const T>, Index);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
