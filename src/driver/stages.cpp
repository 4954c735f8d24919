#include "driver/stages.hpp"

#include "driver/merge.hpp"

namespace eigenscape::detail {
namespace {

/// Enough for the whole range of double precision in a Gram operator.
constexpr int most_stages = 64;
/// A stage is measured twice before it is solved, and its shortest run takes these for each pair.
constexpr Index least_products_per_pair = 4;
/// Wanted values just outside the range stay in one stage with a range this many times wider.
constexpr double range_widening = 1e3;
/// Two blocks of the kernels: a first look at the far end, when nothing tells how much is there.
constexpr Index values_at_a_guess = 8;
/// A value this many times its floor has two digits, so its vector is worth starting from.
constexpr double floors_for_digits = 100;
/// Values found in double precision have digits down to about this many roundoffs of the entries.
constexpr double roundoffs_of_entries = 10;

template <class T>
bool holds_norm(const Problem<T>& problem, const RitzPairs<T>& pairs) {
  return count_dominant(problem, pairs, norm_over_dominant) > 0;
}

template <class T>
double size_of_first(const Problem<T>& problem, const RitzPairs<T>& pairs) {
  return std::abs(pairs.values[0] / problem.A.factor());
}

}  // namespace

template <Scalar T>
Stages<T>::Stages(const Target<T>& target, Strategy<T> strategy, Budget& budget)
    : target_(target),
      strategy_(std::move(strategy)),
      budget_(budget),
      deflation_(target, strategy_.seed, budget),
      far_end_(target, deflation_, strategy_.seed, budget) {
  solution_.method = target.method;
  if (deflation_.needs_care() && !target.is_one_sided()) {
    strategy_.can_deflate = [this](const Problem<T>& problem, const RitzPairs<T>& pairs) {
      return holds_norm(problem, pairs) || ((outliers_ || problem.budget->affords(sample_steps)) &&
                                            count_outliers(problem, pairs) > 0);
    };
  }
}

template <Scalar T>
Problem<T> Stages<T>::pose() {
  const Space<T>& space = deflation_.space();
  if (!deflation_.is_empty() && strategy_.start.cols > 0) {
    strategy_.start = space.copy_of(strategy_.start);
    project_out<T>(space, deflation_.known(), strategy_.start);
  }
  if (!deflation_.is_empty() && preconditioner_) {
    // It must also damp what a random vector has along the known ones.
    const Measured<T> size = measure(preconditioner_, strategy_.seed, budget_);
    strategy_.preconditioner =
        deflated(preconditioner_, deflation_.known(), size.norm / size.scale);
  }
  outliers_.reset();
  deflation_.range = stage_ < most_stages ? deflation_.range : infinity;
  return deflation_.pose(deflation_.rest(), target_.k - std::ssize(settled_), target_.which);
}

template <Scalar T>
bool Stages<T>::advance(Problem<T>& problem, Outcome<T>& outcome) {
  trust_double_precision(problem, outcome);
  const double unit = 1 / std::abs(problem.A.factor());
  deflation_.norm = std::max(deflation_.norm, problem.accuracy().norm() * unit);
  solution_.noise = problem.accuracy().known().noise * unit;
  solution_.escapes += outcome.escapes;
  solution_.probe_products += outcome.probe_products;
  if (solution_.method.empty()) {
    solution_.method = outcome.method;
  }

  if (!budget_.has_ended() && needs_deflation(problem, strategy_, outcome.pairs) &&
      budget_.affords(2 * sample_steps + least_products_per_pair * problem.k)) {
    make_room(problem, outcome.pairs);
  } else if (budget_.has_ended() || stage_ >= most_stages || !release(problem, outcome.pairs)) {
    return false;
  }
  ++stage_;
  ++strategy_.seed;
  return true;
}

template <Scalar T>
Solution<T> Stages<T>::merged(const Problem<T>& problem, Outcome<T> outcome) {
  if (target_.tolerance.is_squared) {  // A root magnifies the rounding of a small square.
    outcome.judgement.estimate -= problem.accuracy().floor(0);
    outcome.judgement.bound += problem.accuracy().floor(0);
  }
  Findings<T>& found = solution_.findings =
      deflation_.findings(problem, outcome.pairs, std::move(outcome.judgement));
  far_end_.allow_for_those_aside(found.judgement);
  found.value_map = target_.value_map;
  solution_.norm = deflation_.norm;
  solution_.size = deflation_.space().size;
  solution_.unwanted = deflation_.unwanted;
  solution_.has_true_zeros = solution_.norm == 0 || shows_null_space(found);
  solution_.path = std::move(outcome.path);
  solution_.vectors = outcome.pairs.vectors;
  solution_.vectors.cols = problem.k;
  if (const std::optional<Remainder<T>>& fine = deflation_.fine()) {
    solution_.precise = fine->whole();
    solution_.hides_residuals = true;
    solution_.has_true_zeros |= fine->is_zero();
  }
  const Finding last_of_run = found.pairs.back();
  const bool ends_with_settled =
      !deflation_.is_empty() && merge_settled(solution_, settled_, deflation_);
  const bool may_measure = budget_.status() == Status::stagnated ? budget_.left() >= noise_draws
                                                                 : budget_.has_left(noise_draws);
  if (target_.is_opaque && strategy_.certify &&
      !(outcome.pairs.shows_no_noise && deflation_.is_empty()) && may_measure) {
    allow_for_opaque_products(solution_, target_.A, budget_);
  }
  if (ends_with_settled) {
    judge_against_settled(found, last_of_run);
  }
  return std::move(solution_);
}

template <Scalar T>
void Stages<T>::start_from(ConstBlock<T> V) {
  strategy_.start = V.cols > 0 ? deflation_.space().copy_of(V) : Tall<T>{};
  strategy_.start_role = may_replace_start() ? StartRole::guess : StartRole::answer;
}

/// The direct method works in double precision, so on the entries themselves its values have none
/// of the rounding of single-precision products, down to that of the entries.
template <Scalar T>
void Stages<T>::trust_double_precision(Problem<T>& problem, Outcome<T>& outcome) {
  if (std::same_as<T, Wide<T>> || outcome.method != "direct" || !deflation_.needs_care() ||
      target_.root || !deflation_.is_empty() || !target_.A.map->hints().is_accurate ||
      budget_.has_ended() || !problem.accuracy().needs_deflation(outcome.pairs.values.back())) {
    return;
  }
  problem.trust_double_precision(1 / (roundoffs_of_entries * epsilon<T>));
  std::ranges::fill(outcome.pairs.residuals, 0);
  outcome.pairs.block_residual = 0;
  outcome.judgement = judge_against(problem, outcome.pairs, outcome.judgement.estimate);
  solution_.hides_residuals = true;
}

template <Scalar T>
Index Stages<T>::count_outliers(const Problem<T>& problem, const RitzPairs<T>& pairs) {
  if (!outliers_) {
    outliers_ = far_end_.count_outliers(deflation_.rest_with(0), size_of_first(problem, pairs));
  }
  return *outliers_;
}

template <Scalar T>
void Stages<T>::make_room(Problem<T>& problem, const RitzPairs<T>& pairs) {
  const double last = pairs.values[problem.k - 1];
  const bool has_digits = std::abs(last) > floors_for_digits * problem.accuracy().floor(last);
  const Index count = count_dominant(problem, pairs, problem.accuracy().asked().range);
  if (!has_digits && std::exchange(may_rescue_, false)) {
    rescue();
  } else if (strategy_.can_deflate && !holds_norm(problem, pairs)) {
    return set_outliers_aside(problem, pairs);
  } else if (target_.is_one_sided() && has_guess() && !holds_norm(problem, pairs)) {
    strategy_.start = {};  // It lacks the largest values.
  } else if (count > 0) {
    deflation_.note_last_value(last / problem.A.factor());
    const Index settled = settle(problem, pairs, count);
    const Index kept =
        (has_digits && settled > 0) || !may_replace_start() ? problem.k - settled : 0;
    start_from(pairs.vectors.columns(settled, kept));
  } else if (count_dominant(problem, pairs, range_widening * deflation_.range) == 0) {
    find_large_values();
  } else {
    deflation_.range *= range_widening;
  }
  deflation_.renew();
}

template <Scalar T>
void Stages<T>::set_outliers_aside(const Problem<T>& problem, const RitzPairs<T>& pairs) {
  const Index before = deflation_.unwanted.cols;
  for (Index count = count_outliers(problem, pairs);
       count > 0 && !budget_.has_ended() && far_end_.set_aside(count);) {
    deflation_.renew();
    count = far_end_.count_outliers(deflation_.rest_with(0), size_of_first(problem, pairs));
  }
  if (deflation_.unwanted.cols == before) {
    deflation_.range = infinity;
  }
}

/// The values that dominate the pairs are at the far end, or else wanted ones that the start lacks.
template <Scalar T>
void Stages<T>::find_large_values() {
  if (far_end_.set_aside(values_at_a_guess)) {
    return;
  }
  if (has_guess()) {
    strategy_.start = {};
  } else {
    deflation_.range = infinity;
  }
}

/// Returns how many of the first `count` pairs it has taken out. None, if the start must go.
template <Scalar T>
Index Stages<T>::settle(Problem<T>& problem, const RitzPairs<T>& pairs, Index count) {
  const Accuracy& accuracy = problem.accuracy();
  const RitzPairs<T> pure =
      problem.trusts_double_precision()
          ? pairs
          : rayleigh_ritz<T>(problem, deflation_.purified(problem, pairs.vectors.columns(0, count)),
                             problem.space().allocate(count), count);
  // The products also magnify errors along larger values: at the far end, or those that a start
  // lacks.
  const bool is_worse = pure.converged(count, accuracy) < pairs.converged(count, accuracy);
  const bool is_spoilt = is_worse && strategy_.can_deflate;
  if (is_worse && !is_spoilt && has_guess()) {
    return 0;
  }
  if (const Index fewer = count_dominant(problem, pairs, norm_over_dominant);
      is_spoilt && fewer < count) {
    return settle(problem, pairs, fewer);
  }
  const RitzPairs<T>& judged = !may_replace_start() || is_spoilt ? pairs : pure;
  const Findings<T> found = deflation_.findings(problem, judged);
  for (Index i = 0; i < count; ++i) {
    settled_.push_back(found.pairs[i]);
    settled_.back().passes |= accuracy.takes_for_noise(judged.residuals[i]);
  }
  deflation_.locked = deflation_.locked_and((is_spoilt ? pairs : pure).vectors.columns(0, count));
  return count;
}

template <Scalar T>
void Stages<T>::rescue() {
  const auto [values, V] = target_.rescue();
  if (values.empty()) {
    return;
  }
  solution_.method = "golub_kahan";
  deflation_.note_last_value(values.back());
  // Smaller values have not been found to their own size.
  const double least = values.front() / std::pow(harmless_range<T>(), 2);
  settled_.clear();
  while (values[settled_.size()] > std::max(deflation_.range * values.back(), least) &&
         std::ssize(settled_) + 1 < target_.k) {
    settled_.push_back({.value = values[settled_.size()], .passes = true});
  }
  const Index count = std::ssize(settled_);
  deflation_.locked = deflation_.space().copy_of(V.columns(0, count));
  start_from(V.columns(count, target_.k - count));
  if (values.back() < std::pow(floors_for_digits * rounding_floor<T>, 2) * values.front()) {
    strategy_.start_role = StartRole::hint;
  }
}

/// An earlier run may have missed copies of a large value, and settled on lesser ones.
template <Scalar T>
bool Stages<T>::release(const Problem<T>& problem, const RitzPairs<T>& pairs) {
  const Findings<T> found = deflation_.findings(problem, pairs);
  const double least = found.rank(found.pairs.back().value) - found.pairs.back().slack;
  std::vector<Index> kept;
  std::vector<Finding> still_settled;
  for (Index i = 0; i < std::ssize(settled_); ++i) {
    if (found.rank(settled_[i].value) + settled_[i].slack >= least) {
      kept.push_back(i);
      still_settled.push_back(settled_[i]);
    }
  }
  if (kept.size() == settled_.size() || !may_replace_start()) {
    return false;
  }
  settled_ = std::move(still_settled);
  deflation_.locked = deflation_.space().gather(deflation_.locked, kept);
  start_from(pairs.vectors.columns(0, problem.k));
  deflation_.renew();
  return true;
}

/// Whether all values are zero to real rounding, at an end that lies far from the bulk.
template <Scalar T>
bool Stages<T>::shows_null_space(const Findings<T>& found) {
  return settled_.empty() && !target_.is_one_sided() && found.judgement.verdict == Verdict::tie &&
         std::ranges::all_of(found.pairs, &Finding::looks_like_zero) &&
         budget_.has_left(sample_steps) &&
         wide_gap * found.pairs[0].floor <
             bulk_of(sample_spectrum(deflation_.fine() ? deflation_.rest_with(0) : target_.A,
                                     strategy_.seed, budget_));
}

#define INSTANTIATE(T) template class Stages<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
