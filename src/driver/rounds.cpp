#include "driver/rounds.hpp"

#include "solvers/lanczos/filter_design.hpp"
#include "solvers/lanczos/tuning.hpp"

namespace eigenscape::detail {
namespace {

/// Without a certificate, probes only screen for missed copies, and need less confidence.
constexpr double screening_probability = 1e-3;
/// Leaves estimated residuals a little room to be too hopeful. A round that misses halves it.
constexpr double first_margin = 0.9;
/// A round is futile if it does not halve the worst residual. So many of them show noise.
constexpr int most_futile_rounds = 3;
/// Values within this many allowed residuals may be copies that the run has not yet told apart.
constexpr double residuals_between_copies = 100;
/// Probes converge about as fast as the run did, and get this many times its passes. A short run,
/// and above all a warm one, says too little of that, so they get at least the others.
constexpr Index probe_passes_per_pass = 4;
constexpr Index least_probe_passes = 500;
constexpr Index least_probe_passes_when_warm = 2500;
/// A tie is sharpened by four digits, if the floor leaves room for at least one.
constexpr double sharpening = 1e-4;
constexpr double least_sharpening = 10;
/// Twice, as the first tie may turn out to hide a missed value.
constexpr int most_sharpenings = 2;

/// Single precision has few digits to spare, so all that rounding allows means more of them.
template <class T>
double margin_for(const Accuracy& accuracy) {
  const bool wants_all = std::same_as<Real<T>, float> && accuracy.asked().tol < rounding_floor<T>;
  return wants_all ? Accuracy::least_share : first_margin;
}

}  // namespace

template <Scalar T>
Rounds<T>::Rounds(Problem<T>& problem, const Strategy<T>& strategy, Solver<T>& solver)
    : problem_(problem),
      budget_(*problem.budget),
      strategy_(strategy),
      solver_(solver),
      k_(problem.k),
      judge_(problem, strategy.seed,
             strategy.certify ? strategy.failure_probability : screening_probability),
      margin_(margin_for<T>(problem.accuracy())) {
  if (strategy.start.cols > 0 && !strategy.is_warm()) {
    hint_ = orthonormal_copy<T>(problem.space(), strategy.start, problem.random);
  }
  outcome_.pairs = solver.begin(strategy.is_warm() ? strategy.start : Tall<T>{}, margin_);
}

template <Scalar T>
std::optional<Round<T>> Rounds<T>::next() {
  aim_ = aim_ == Aim::stop ? Aim::stop : choose_aim();
  switch (aim_) {
    case Aim::converge:
      excess_before_ = excess();
      if (strategy_.certify && pairs().count() == 0 && hint_.cols == 0) {
        return Round<T>{.earlier = pairs(), .margin = margin_, .witness = judge_.witness()};
      }
      return Round<T>{pairs(), margin_, std::exchange(hint_, {})};
    case Aim::sharpen:
      ++sharpenings_;
      problem_.limit_residuals(sharper_ceiling());
      return Round<T>{pairs(), margin_};
    case Aim::escape:
      return Round<T>{pairs(), margin_, std::exchange(outcome_.judgement.escapes, {}),
                      places_at_risk()};
    case Aim::stop:
      break;
  }
  return std::nullopt;
}

template <Scalar T>
typename Rounds<T>::Aim Rounds<T>::choose_aim() {
  // Estimated residuals can be too hopeful, so rounds go on until the measured ones pass.
  if (excess() > 1) {
    if (futile_rounds_ == most_futile_rounds) {
      budget_.give_up();
    }
    return has_pairs() ? if_affordable(Aim::converge) : Aim::converge;
  }
  futile_rounds_ = 0;
  if (needs_deflation(problem_, strategy_, pairs()) || !(strategy_.certify || may_miss_values())) {
    return Aim::stop;
  }
  examine();
  const Verdict verdict = outcome_.judgement.verdict;
  if (verdict == Verdict::tie && may_sharpen()) {
    outcome_.judgement = {};  // It may not have been proved.
    return if_affordable(Aim::sharpen);
  }
  return verdict == Verdict::saddle ? if_affordable(Aim::escape) : Aim::stop;
}

/// Even a round without a step measures its pairs.
template <Scalar T>
typename Rounds<T>::Aim Rounds<T>::if_affordable(Aim aim) {
  return budget_.affords(k_) ? aim : Aim::stop;
}

template <Scalar T>
void Rounds<T>::take(RitzPairs<T> found) {
  if (aim_ == Aim::sharpen) {
    take_sharpened(std::move(found));
  } else if (!(aim_ == Aim::escape ? take_escape(std::move(found))
                                   : take_converging(std::move(found)))) {
    aim_ = Aim::stop;
  }
}

template <Scalar T>
Outcome<T> Rounds<T>::finish() {
  outcome_.method = solver_.traits().name;
  outcome_.path = solver_.take_path();
  return std::move(outcome_);
}

template <Scalar T>
void Rounds<T>::adopt(RitzPairs<T> better) {
  outcome_.pairs = std::move(better);
  outcome_.judgement = {};
}

template <Scalar T>
bool Rounds<T>::take_converging(RitzPairs<T> found) {
  // A round that was cut short may have less to show than it started with.
  if (!budget_.has_ended() || found.excess(k_, accuracy()) <= excess_before_) {
    adopt(std::move(found));
  }
  if (needs_deflation(problem_, strategy_, pairs())) {
    return false;
  }
  if (excess() > std::max(1.0, excess_before_ / 2)) {
    ++futile_rounds_;
    double worst = 0;
    for (Index i = 0; i < k_; ++i) {
      worst = pairs().passes(i, accuracy()) ? worst : std::max(worst, pairs().residuals[i]);
    }
    if (!budget_.has_ended()) {
      problem_.accept_stall(worst);
    }
  }
  margin_ = excess() > 1 ? std::max(margin_ / 2, Accuracy::least_share) : margin_;
  return true;
}

/// The pairs are judged again if they have improved, or if the saddle was only noise.
template <Scalar T>
bool Rounds<T>::take_escape(RitzPairs<T> found) {
  if (std::isinf(found.block_residual)) {
    return false;
  }
  double gain = 0;
  for (Index i = 0; i < k_; ++i) {
    gain += problem_.rank(found.values[i]) - rank(i);
  }
  const double lead = outcome_.judgement.estimate - rank(k_ - 1);
  if (gain > std::min(lead, slack(problem_, pairs())) / 2) {
    adopt(std::move(found));
    ++outcome_.escapes;
    return true;
  }
  const double tolerated = accuracy().allowed(pairs().values[k_ - 1]);
  if (lead > accuracy().floor() &&
      problem_.accept_stall(lead, budget_.has_ended() ? 0 : tolerated)) {
    outcome_.judgement = {};
    return true;
  }
  if (!budget_.has_ended()) {
    budget_.give_up();
  }
  return false;
}

/// Smaller residuals may show an apparent tie to be a gap. Failing to get them is no fault.
template <Scalar T>
void Rounds<T>::take_sharpened(RitzPairs<T> found) {
  problem_.limit_residuals(infinity);
  if (found.excess(k_, accuracy()) <= 1) {
    adopt(std::move(found));
  }
}

template <Scalar T>
void Rounds<T>::examine() {
  const bool is_preconditioned = solver_.traits().is_preconditioned;
  const Index passes =
      strategy_.may_spend_all || is_preconditioned
          ? unlimited_passes
          : std::max(probe_passes_per_pass * budget_.passes(),
                     strategy_.is_warm() ? least_probe_passes_when_warm : least_probe_passes);
  if (is_preconditioned) {
    filter_probes();
  }
  budget_.reserve(strategy_.probe_allowance);
  const Question question = !strategy_.certify                    ? Question::anything_missed
                            : may_sharpen() && !may_miss_values() ? Question::verdict_or_near_tie
                                                                  : Question::verdict;
  const Index before = budget_.products();
  outcome_.judgement = judge_.examine(pairs(), question, passes);
  if (is_preconditioned && outcome_.judgement.verdict == Verdict::saddle) {
    // Such a method needs a direction that beats the last vector in A itself, and not just in a
    // filter.
    problem_.filter = {};
    outcome_.judgement = judge_.examine(pairs(), question, passes);
  }
  outcome_.probe_products += budget_.products() - before;
}

template <Scalar T>
void Rounds<T>::filter_probes() {
  const double lowest = problem_.extent.value_or(Extent{}).lowest;
  const double last = rank(k_ - 1);
  const FilterGoal goal{{lowest, rank(0)}, false, last, infinity, headroom_of(problem_, last)};
  const double overhead = plan_lanczos(problem_, 0, tuning::usual_width).overhead;
  problem_.filter = lowest < last ? design_filter(goal, overhead) : Chebyshev{};
}

/// A block of b vectors sees only b copies of an eigenvalue, and a warm start may see none.
template <Scalar T>
bool Rounds<T>::may_miss_values() const {
  return strategy_.is_warm() || places_at_risk() > 0;
}

/// How many of the pairs rank below a value that fills a block with its copies.
template <Scalar T>
Index Rounds<T>::places_at_risk() const {
  const Index width = solver_.traits().width;
  const std::vector<double>& values = pairs().values;
  for (Index i = 0; i + width < k_; ++i) {
    const double resolution = accuracy().allowed(values[i]);
    const auto copies = std::count_if(values.begin() + i, values.begin() + k_, [&](double value) {
      return std::abs(value - values[i]) <= residuals_between_copies * resolution;
    });
    if (copies >= width && rank(i) - rank(k_ - 1) > resolution) {
      return std::max<Index>(1, k_ - i - copies);
    }
  }
  return 0;
}

template <Scalar T>
double Rounds<T>::sharper_ceiling() const {
  return sharpening * accuracy().allowed(pairs().values[k_ - 1]);
}

template <Scalar T>
bool Rounds<T>::may_sharpen() const {
  const double next = pairs().count() > k_ ? rank(k_) : -infinity;
  const bool is_exact_tie =
      rank(k_ - 1) - next <= accuracy().floor() ||
      std::abs(rank(k_ - 1) - outcome_.judgement.estimate) <= accuracy().floor();
  const Accuracy sharper(accuracy().asked(), accuracy().known(), sharper_ceiling());
  return strategy_.sharpens_ties && !is_exact_tie && sharpenings_ < most_sharpenings &&
         pairs().excess(k_, sharper) > least_sharpening;
}

#define INSTANTIATE(T) template class Rounds<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
