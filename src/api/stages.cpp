#include "api/stages.hpp"

#include "api/remainder.hpp"
#include "api/solve.hpp"
#include "certificate/bounds.hpp"
#include "solvers/deflation.hpp"
#include "solvers/extent.hpp"

namespace eigenscape::detail {
namespace {

/// Enough for the whole range of double precision in a Gram operator.
constexpr int most_stages = 64;
/// Each vector that is set aside at the far end makes every product dearer.
constexpr Index most_giants = 64;
/// A value stands clear of the bulk of the spectrum if it is this many times larger.
constexpr double giant_ratio = 30;
/// Taking out the wanted values is worth a stage if the norm is at most this many times theirs.
constexpr double wanted_share = 4;

template <class T>
RitzSystem<T> short_run(const Measured<T>& A, std::uint64_t seed, Budget& budget) {
  RandomColumns random{seed, Stream::input_check, Distribution::uniform, 2};
  return few_steps<T>(WorkingMap<T>(A.map, A.scale, budget), sample_steps, random);
}

template <class T>
class Stages {
 public:
  Stages(const Measured<T>& A, Goal<T> goal, Strategy<T> strategy, Budget& budget)
      : A_(A),
        space_(A.map->domain()),
        goal_(std::move(goal)),
        strategy_(std::move(strategy)),
        budget_(budget),
        random_{strategy_.seed, Stream::input_check, Distribution::uniform, 2} {
    solution_.unwanted = goal_.excluded;
    solution_.size = space_.size;
    if (needs_care_ && !is_one_sided()) {
      strategy_.can_make_room = [this](const Problem<T>& problem, const RitzPairs<T>& pairs) {
        return holds_norm(problem, pairs) ||
               ((giants_ || budget_.affords(sample_steps)) && count_giants(problem, pairs) > 0);
      };
    }
  }

  Solution<T> run() {
    if (needs_care_ && solution_.unwanted.cols > 0) {
      const Extent extent = survey(A_, strategy_.seed, budget_, false);
      solution_.norm = std::max(-extent.lowest, extent.highest);
      renew_remainder();
    }
    for (int stage = 1;; ++stage, ++strategy_.seed) {
      Problem<T> problem = pose(remainder(), goal_.k - std::ssize(settled_), goal_.which);
      giants_.reset();
      if (stage >= most_stages) {
        problem.accuracy.range = infinity;
      }
      Outcome<T> outcome = solve(problem, strategy_);
      trust_double_precision(problem, outcome);
      note(problem, outcome);
      // A new stage is measured before it is solved.
      if (!budget_.has_ended() && is_swamped(problem, strategy_, outcome.pairs) &&
          budget_.affords(2 * sample_steps + 4 * problem.k)) {
        make_room(problem, outcome.pairs);
      } else if (budget_.has_ended() || stage >= most_stages || !release(problem, outcome.pairs)) {
        return merged(problem, std::move(outcome));
      }
    }
  }

 private:
  /// The largest values in size are the wanted ones.
  [[nodiscard]] bool is_one_sided() const {
    return goal_.which == Which::magnitude || (goal_.is_positive && goal_.which == Which::largest);
  }

  [[nodiscard]] Tall<T> known() const { return space_.side_by_side(solution_.unwanted, vectors_); }

  /// Orthonormal to rounding, since any overlap lets the large values back into the operator.
  Tall<T> settled_and(ConstBlock<T> V) {
    const Tall<T> all = space_.side_by_side(known(), V);
    make_orthonormal<T>(space_, all, random_);
    return space_.copy_of(all.columns(solution_.unwanted.cols, vectors_.cols + V.cols));
  }

  /// Without the known vectors, whose span gets this value.
  Measured<T> rest_with(double value) {
    if (fine_) {
      return fine_->measured(goal_.root ? std::sqrt(value) : value);
    }
    Measured<T> rest = measure(deflated(A_.map, known(), value), strategy_.seed, budget_);
    rest.noise = A_.noise * rest.scale / A_.scale;
    return rest;
  }

  /// Call whenever the known vectors have changed.
  void renew_remainder() {
    fine_.reset();
    if (needs_care_ && solution_.unwanted.cols + vectors_.cols > 0) {
      fine_.emplace(goal_.root ? goal_.root : A_.map, to_root(solution_.norm), known(),
                    goal_.root != nullptr, strategy_.seed, budget_);
      fine_->sharpen(needed_share(goal_.accuracy.tol, epsilon<T>), formed_);
    }
  }

  [[nodiscard]] double to_root(double value) const {
    return goal_.root ? std::sqrt(std::abs(value)) : value;
  }

  Measured<T> remainder() {
    if (solution_.unwanted.cols + vectors_.cols == 0) {
      return A_;
    }
    if (strategy_.start.cols > 0) {
      strategy_.start = space_.copy_of(strategy_.start);
      project_out<T>(space_, known(), strategy_.start);
    }
    if (preconditioner_) {
      // It must also damp what a random vector has along the known ones.
      const Measured<T> size = measure(preconditioner_, strategy_.seed, budget_);
      strategy_.preconditioner = deflated(preconditioner_, known(), size.norm / size.scale);
    }
    Measured<T> rest = rest_with(0);
    if (is_one_sided()) {
      return rest;
    }
    const Extent extent = survey(rest, strategy_.seed, budget_, true);
    const double beyond = 2 * std::max(-extent.lowest, extent.highest);
    return rest_with(goal_.which == Which::largest ? -beyond : beyond);
  }

  Problem<T> pose(const Measured<T>& A, Index k, Which which) const {
    Accuracy accuracy = goal_.accuracy;
    accuracy.epsilon = epsilon<T>;
    accuracy.norm = A.norm;
    accuracy.noise = A.noise;
    accuracy.backward_error /= A.scale;
    accuracy.deflated_norm = accuracy.is_squared && !fine_ ? solution_.norm * A.scale : 0;
    if (fine_) {
      accuracy.tolerable = std::max(accuracy.tolerable, fine_->tolerable());
      accuracy.blur = std::pow(fine_->blur(), goal_.root ? 2 : 1) * A.scale;
    }
    return {.A = {A.map, which == Which::smallest ? -A.scale : A.scale, budget_},
            .budget = budget_,
            .k = k,
            .both_ends = which == Which::magnitude,
            .accuracy = accuracy,
            .random = {strategy_.seed, Stream::solver}};
  }

  /// With the bounds widened by what deflation and noise may have done.
  Findings<T> findings(const Problem<T>& problem, const RitzPairs<T>& pairs,
                       Judgement<T> judgement = {}) const {
    Findings<T> found = findings_of(problem, pairs, std::move(judgement));
    for (Finding& pair : found.pairs) {
      if (is_in_double(problem)) {
        pair.floor += 4 * epsilon<T> * std::abs(pair.value);  // The result is rounded.
        pair.blur = epsilon<T> * solution_.norm;
        pair.is_at_floor = false;
      }
    }
    if (!fine_) {
      return found;
    }
    const auto error = [&](const Finding& pair) {
      const double move = fine_->error(to_root(pair.value));
      return goal_.root ? move * (2 * to_root(pair.value) + move) : move;
    };
    const double move = error(found.pairs.back());
    for (Finding& pair : found.pairs) {
      pair.floor += error(pair);
      pair.slack += move;
      pair.blur = std::pow(fine_->blur(), goal_.root ? 2 : 1);
      pair.is_fine = true;
    }
    found.widen_bound(move);
    return found;
  }

  /// The direct method works in double precision, so on the entries themselves its values have
  /// none of the rounding of single-precision products, down to that of the entries.
  void trust_double_precision(Problem<T>& problem, Outcome<T>& outcome) {
    Accuracy& accuracy = problem.accuracy;
    if (std::same_as<T, Wide<T>> || outcome.method != "direct" || !needs_care_ || goal_.root ||
        known().cols > 0 || !A_.map->hints().is_accurate || budget_.has_ended() ||
        !accuracy.swamps(outcome.pairs.values.back())) {
      return;
    }
    accuracy = {.epsilon = epsilon<double>,
                .norm = accuracy.norm,
                .noise = accuracy.noise,
                .range = 1 / (10 * epsilon<T>)};
    std::ranges::fill(outcome.pairs.residuals, 0);
    outcome.pairs.block_residual = 0;
    outcome.judgement = judge_against(problem, outcome.pairs, outcome.judgement.estimate);
    solution_.hides_residuals = true;
  }

  static bool is_in_double(const Problem<T>& problem) {
    return problem.accuracy.epsilon != epsilon<T>;
  }

  /// An operator's long sums may lose more than the floor, and most on the very vectors found.
  void allow_for_opaque_products(Findings<T>& found) {
    if (!goal_.is_opaque || !strategy_.certify || !budget_.has_left(noise_draws)) {
      return;
    }
    const double noise =
        noise_along<T>(WorkingMap<T>(A_.map, A_.scale, budget_), solution_.vectors) / A_.scale;
    const double extra = std::max(0.0, noise - 100 * epsilon<T> * solution_.norm);
    for (Finding& pair : found.pairs) {
      pair.noise = pair.is_fine ? 0 : extra;
      pair.floor += pair.noise;
      pair.slack += pair.noise;
    }
    if (found.pairs.back().noise > 0) {
      found.widen_bound(extra);
    }
  }

  void note(const Problem<T>& problem, const Outcome<T>& outcome) {
    const double unit = 1 / std::abs(problem.A.factor());
    solution_.norm = std::max(solution_.norm, problem.accuracy.norm * unit);
    solution_.noise = problem.accuracy.noise * unit;
    solution_.escapes += outcome.escapes;
    solution_.probe_products += outcome.probe_products;
    solution_.method = solution_.method.empty() ? outcome.method : solution_.method;
  }

  /// How many of the first pairs are of about the operator's own size.
  static Index count_dominant(const Problem<T>& problem, const RitzPairs<T>& pairs, double range) {
    Index count = 0;
    while (count < problem.k && std::abs(pairs.values[count]) >= problem.accuracy.norm / range) {
      ++count;
    }
    return count;
  }

  static bool holds_norm(const Problem<T>& problem, const RitzPairs<T>& pairs) {
    return count_dominant(problem, pairs, wanted_share) > 0;
  }

  /// At least how many values at the far end stand clear of the bulk and of the wanted ones.
  Index count_giants(const Measured<T>& rest, double wanted) {
    const std::vector<double> values = sample_spectrum(rest, strategy_.seed, budget_);
    const double norm = std::max(-values.front(), values.back());
    const double least = std::max({giant_ratio * bulk_of(values), wanted,
                                   norm / goal_.accuracy.range, rest.noise / rest.scale});
    const double side = goal_.which == Which::largest ? -1 : 1;
    const Index count =
        std::ranges::count_if(values, [&](double value) { return side * value > least; });
    return solution_.unwanted.cols + count <= most_giants ? count : 0;
  }

  Index count_giants(const Problem<T>& problem, const RitzPairs<T>& pairs) {
    if (!giants_) {
      giants_ = count_giants(fine_ ? rest_with(0) : A_, size_of_first(problem, pairs));
    }
    return *giants_;
  }

  static double size_of_first(const Problem<T>& problem, const RitzPairs<T>& pairs) {
    return std::abs(pairs.values[0] / problem.A.factor());
  }

  /// Simple deflation leaves a Gram operator the rounding of its root.
  void note_last_value(double value) {
    const double share = std::max(goal_.accuracy.tol, harmless_floor<T>());
    needs_care_ |=
        goal_.root && 100 * epsilon<T> * to_root(solution_.norm) > share * to_root(value);
  }

  void make_room(Problem<T>& problem, const RitzPairs<T>& pairs) {
    const double last = pairs.values[problem.k - 1];
    const bool has_digits = std::abs(last) > 100 * problem.accuracy.floor(last);
    const Index count = count_dominant(problem, pairs, problem.accuracy.range);
    if (!has_digits && goal_.rescue) {
      rescue();
    } else if (strategy_.can_make_room && !holds_norm(problem, pairs)) {
      return set_giants_aside(problem, pairs);
    } else if (count > 0) {
      note_last_value(last / problem.A.factor());
      const Index settled = settle(problem, pairs, count);
      const bool keeps_start = has_digits || strategy_.only_judges;
      strategy_.start = keeps_start
                            ? space_.copy_of(pairs.vectors.columns(settled, problem.k - settled))
                            : Tall<T>{};
      strategy_.start_is_hint = false;
    } else if (count_dominant(problem, pairs, 1e3 * goal_.accuracy.range) == 0) {
      find_large_values();
    } else {
      goal_.accuracy.range *= 1e3;
    }
    renew_remainder();
  }

  void set_giants_aside(const Problem<T>& problem, const RitzPairs<T>& pairs) {
    const Index before = solution_.unwanted.cols;
    for (Index count = count_giants(problem, pairs);
         count > 0 && !budget_.has_ended() && set_far_end_aside(count);) {
      renew_remainder();
      count = count_giants(rest_with(0), size_of_first(problem, pairs));
    }
    if (solution_.unwanted.cols == before) {
      goal_.accuracy.range = infinity;
    }
  }

  /// The values that swamp the pairs are at the far end, or else wanted ones that the start lacks.
  void find_large_values() {
    if (set_far_end_aside(8)) {
      return;
    }
    if (strategy_.start.cols > 0 && !strategy_.only_judges) {
      strategy_.start = {};
    } else {
      goal_.accuracy.range = infinity;
    }
  }

  /// Noise that a large value brings lies along its own vector, so two more products make that
  /// vector exact even where its residual stays large.
  Tall<T> purified(const Problem<T>& problem, ConstBlock<T> V) {
    return orthonormal_images<T>(problem.A, orthonormal_images<T>(problem.A, V, random_), random_);
  }

  /// Returns how many of the first `count` pairs it has taken out.
  Index settle(Problem<T>& problem, const RitzPairs<T>& pairs, Index count) {
    const RitzPairs<T> pure =
        is_in_double(problem)
            ? pairs
            : rayleigh_ritz<T>(problem, purified(problem, pairs.vectors.columns(0, count)),
                               space_.allocate(count), count);
    // The products also magnify errors along larger values at the far end.
    const bool is_spoilt = strategy_.can_make_room && pure.converged(count, problem.accuracy) <
                                                          pairs.converged(count, problem.accuracy);
    if (const Index fewer = count_dominant(problem, pairs, wanted_share);
        is_spoilt && fewer < count) {
      return settle(problem, pairs, fewer);
    }
    const RitzPairs<T>& judged = strategy_.only_judges || is_spoilt ? pairs : pure;
    const Findings<T> found = findings(problem, judged);
    for (Index i = 0; i < count; ++i) {
      settled_.push_back(found.pairs[i]);
      settled_.back().passes |= problem.accuracy.takes_for_noise(judged.residuals[i]);
    }
    vectors_ = settled_and((is_spoilt ? pairs : pure).vectors.columns(0, count));
    return count;
  }

  bool set_far_end_aside(Index most) {
    const Index room = space_.size - goal_.k - solution_.unwanted.cols;
    if (room < 1 || is_one_sided()) {
      return false;
    }
    Problem<T> far = pose(known().cols > 0 ? rest_with(0) : A_, std::min(room, most),
                          goal_.which == Which::largest ? Which::smallest : Which::largest);
    const RitzPairs<T> pairs = solve<T>(far, {.seed = strategy_.seed, .certify = false}).pairs;
    const Index count = count_dominant(far, pairs, goal_.accuracy.range);
    if (count == 0 || pairs.values[count - 1] <= 0 || budget_.has_ended()) {
      return false;
    }
    const Finding least = findings(far, pairs).pairs[count - 1];
    far_bound_ = std::max(far_bound_, least.residual + least.floor - std::abs(least.value));
    far_rank_ = std::max(far_rank_, -std::abs(least.value));
    const Tall<T> all = settled_and(purified(far, pairs.vectors.columns(0, count)));
    solution_.unwanted = space_.side_by_side(solution_.unwanted, all.columns(vectors_.cols, count));
    return true;
  }

  void rescue() {
    const auto [values, V] = std::exchange(goal_.rescue, {})();
    if (values.empty()) {
      return;
    }
    solution_.method = "golub_kahan";
    note_last_value(values.back());
    // Smaller values have not been found to their own size.
    const double least = values.front() / std::pow(harmless_range<T>(), 2);
    settled_.clear();
    while (values[settled_.size()] > std::max(goal_.accuracy.range * values.back(), least) &&
           std::ssize(settled_) + 1 < goal_.k) {
      settled_.push_back({.value = values[settled_.size()], .passes = true});
    }
    const Index count = std::ssize(settled_);
    vectors_ = space_.copy_of(V.columns(0, count));
    strategy_.start = space_.copy_of(V.columns(count, goal_.k - count));
    strategy_.start_is_hint = values.back() < std::pow(1e4 * epsilon<T>, 2) * values.front();
  }

  /// An earlier run may have missed copies of a large value, and settled on lesser ones.
  bool release(const Problem<T>& problem, const RitzPairs<T>& pairs) {
    const Findings<T> found = findings(problem, pairs);
    const double least = found.rank(found.pairs.back().value) - found.pairs.back().slack;
    std::vector<Index> kept;
    std::vector<Finding> still_settled;
    for (Index i = 0; i < std::ssize(settled_); ++i) {
      if (found.rank(settled_[i].value) + settled_[i].slack >= least) {
        kept.push_back(i);
        still_settled.push_back(settled_[i]);
      }
    }
    if (kept.size() == settled_.size() || strategy_.only_judges) {
      return false;
    }
    settled_ = std::move(still_settled);
    vectors_ = space_.gather(vectors_, kept);
    strategy_.start = space_.copy_of(pairs.vectors.columns(0, problem.k));
    strategy_.start_is_hint = false;
    renew_remainder();
    return true;
  }

  /// Whether all values are zero to real rounding, at an end that lies far from the bulk.
  bool shows_null_space(const Findings<T>& found) {
    return settled_.empty() && !is_one_sided() && found.judgement.verdict == Verdict::tie &&
           std::ranges::all_of(found.pairs, &Finding::looks_like_zero) &&
           budget_.has_left(sample_steps) &&
           1000 * found.pairs[0].floor <
               bulk_of(sample_spectrum(fine_ ? rest_with(0) : A_, strategy_.seed, budget_));
  }

  /// A settled pair's residual may point to a pair that a later stage has found close by.
  void allow_for_later_pairs(Index count) {
    for (Index i = 0; i < count; ++i) {
      double gap = infinity;
      for (Index j = i + 1; j < std::ssize(settled_); ++j) {
        const double apart = std::abs(settled_[i].value - settled_[j].value);
        gap = settled_[j].slack == settled_[i].slack ? gap : std::min(gap, apart);
      }
      settled_[i].floor += value_error(settled_[i].residual, gap);
    }
  }

  Solution<T> merged(const Problem<T>& problem, Outcome<T> outcome) {
    if (problem.accuracy.is_squared) {  // A root magnifies the rounding of a small square.
      outcome.judgement.estimate -= problem.accuracy.floor(0);
      outcome.judgement.bound += problem.accuracy.floor(0);
    }
    Findings<T>& found = solution_.findings =
        findings(problem, outcome.pairs, std::move(outcome.judgement));
    // The next value may be one that was set aside.
    found.judgement.estimate = std::max(found.judgement.estimate, far_rank_);
    found.judgement.bound = std::max(found.judgement.bound, far_bound_);
    solution_.has_true_zeros = solution_.norm == 0 || shows_null_space(found);
    solution_.path = std::move(outcome.path);
    solution_.vectors = outcome.pairs.vectors;
    solution_.vectors.cols = problem.k;
    if (solution_.unwanted.cols + vectors_.cols == 0) {
      allow_for_opaque_products(found);
      return std::move(solution_);
    }
    const Tall<T> all = settled_and(solution_.vectors);
    settled_.insert(settled_.end(), found.pairs.begin(), found.pairs.end());
    allow_for_later_pairs(std::ssize(settled_) - problem.k);
    if (fine_) {
      solution_.precise = fine_->whole();
      solution_.hides_residuals = true;
      solution_.has_true_zeros |= fine_->is_zero();
    }
    std::vector<Index> order(goal_.k);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{},
                             [&](Index i) { return found.rank(settled_[i].value); });
    found.pairs.resize(goal_.k);
    std::ranges::transform(order, found.pairs.begin(), [&](Index i) { return settled_[i]; });
    solution_.vectors = space_.gather(all, order);
    allow_for_opaque_products(found);
    // The probes were compared with the last run's values, and a settled one may be less.
    const Finding& last = found.pairs.back();
    const double reach = found.rank(last.value) + last.slack + settled_.back().slack;
    if (order.back() != goal_.k - 1 && found.judgement.verdict != Verdict::saddle) {
      found.judgement.verdict = found.judgement.bound <= reach ? Verdict::tie : Verdict::undecided;
    }
    return std::move(solution_);
  }

  const Measured<T>& A_;
  const Space<T>& space_;
  Goal<T> goal_;
  Strategy<T> strategy_;
  Budget& budget_;
  RandomColumns random_;
  MapPointer<T> preconditioner_ = strategy_.preconditioner;
  std::vector<Finding> settled_;  ///< Wanted pairs that are out of the operator,
  Tall<T> vectors_;               ///< and their vectors.
  Solution<T> solution_;
  bool needs_care_ = goal_.accuracy.harmless > 0;  ///< Simple deflation would leave too few digits.
  std::optional<Remainder<T>> fine_;               ///< Set if it does.
  MapPointer<T> formed_;                           ///< For it, of an operator with noisy products.
  double far_rank_ = -infinity;                    ///< The best among those set aside,
  double far_bound_ = -infinity;                   ///< and the most that it can be.
  std::optional<Index> giants_;                    ///< Of this stage, once counted.
};

}  // namespace

double bulk_of(std::vector<double> ritz_values) {
  std::ranges::for_each(ritz_values, [](double& value) { value = std::abs(value); });
  std::ranges::sort(ritz_values);
  return ritz_values[ritz_values.size() / 3];
}

template <Scalar T>
Solution<T> solve_in_stages(const Measured<T>& A, Goal<T> goal, Strategy<T> strategy,
                            Budget& budget) {
  return Stages<T>(A, std::move(goal), std::move(strategy), budget).run();
}

template <Scalar T>
Solution<T> most_wanted_of_all(Solution<T> all, const Space<T>& space, Index k, Which which) {
  Findings<T>& found = all.findings;
  const std::vector<Finding> pairs = std::exchange(found.pairs, {});
  found.which = which;
  std::vector<Index> order(pairs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{},
                           [&](Index i) { return found.rank(pairs[i].value); });
  found.judgement = {Verdict::optimal, -infinity, -infinity};
  if (k < std::ssize(pairs)) {
    const Finding& last = pairs[order[k - 1]];
    const Finding& next = pairs[order[k]];
    const double bound = found.rank(next.value) + next.slack;
    found.judgement = {
        bound < found.rank(last.value) - last.slack ? Verdict::optimal : Verdict::tie,
        found.rank(next.value), bound};
  }
  order.resize(k);
  std::ranges::transform(order, std::back_inserter(found.pairs), [&](Index i) { return pairs[i]; });
  all.vectors = space.gather(all.vectors, order);
  return all;
}

template <Scalar T>
std::vector<double> sample_spectrum(const Measured<T>& A, std::uint64_t seed, Budget& budget) {
  if (A.map->domain().size < 2) {
    return {A.norm / A.scale};
  }
  std::vector<double> values = short_run(A, seed, budget).values;
  std::ranges::for_each(values, [&](double& value) { value /= A.scale; });
  return values;
}

template <Scalar T>
Extent survey(const Measured<T>& A, std::uint64_t seed, Budget& budget, bool widened) {
  const RitzSystem<T> ritz = short_run(A, seed, budget);
  const Extent extent = widened ? extent_of(ritz) : Extent{ritz.values.front(), ritz.values.back()};
  return {extent.lowest / A.scale, extent.highest / A.scale};
}

#define INSTANTIATE(T)                                                                      \
  template Solution<T> solve_in_stages(const Measured<T>&, Goal<T>, Strategy<T>, Budget&);  \
  template Solution<T> most_wanted_of_all(Solution<T>, const Space<T>&, Index, Which);      \
  template std::vector<double> sample_spectrum(const Measured<T>&, std::uint64_t, Budget&); \
  template Extent survey(const Measured<T>&, std::uint64_t, Budget&, bool);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
