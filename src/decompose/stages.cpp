#include "decompose/stages.hpp"

#include "decompose/solve.hpp"
#include "solvers/deflation.hpp"
#include "solvers/extent.hpp"

namespace eigenscape::detail {
namespace {

constexpr int most_stages = 24;

template <class T>
class Stages {
 public:
  Stages(const Measured<T>& A, Goal<T> goal, Strategy<T> strategy, Monitor& monitor)
      : A_(A),
        space_(A.map->domain()),
        goal_(std::move(goal)),
        strategy_(std::move(strategy)),
        monitor_(monitor),
        random_{strategy_.seed, Stream::input_check, Distribution::uniform, 2} {
    solution_.unwanted = goal_.excluded;
  }

  Solution<T> run() {
    for (int stage = 1;; ++stage, ++strategy_.seed) {
      Problem<T> problem = pose(remainder(), goal_.k - std::ssize(settled_), goal_.which);
      if (stage >= most_stages) {
        problem.accuracy.range = infinity;
      }
      Outcome<T> outcome = solve(problem, strategy_);
      note(problem, outcome);
      if (!monitor_.has_ended() && is_swamped(problem, outcome.pairs)) {
        make_room(problem, outcome.pairs);
      } else if (monitor_.has_ended() || stage >= most_stages || !release(problem, outcome.pairs)) {
        return merged(problem, std::move(outcome));
      }
    }
  }

 private:
  [[nodiscard]] Tall<T> known() const { return space_.side_by_side(solution_.unwanted, vectors_); }

  /// Orthonormal to rounding, since any overlap lets the large values back into the operator.
  Tall<T> settled_and(ConstBlock<T> V) {
    const Tall<T> all = space_.side_by_side(known(), V);
    make_orthonormal<T>(space_, all, random_);
    return space_.copy_of(all.columns(solution_.unwanted.cols, vectors_.cols + V.cols));
  }

  Measured<T> remainder() {
    if (solution_.unwanted.cols + vectors_.cols == 0) {
      return A_;
    }
    const Tall<T> V = known();
    if (strategy_.start.cols > 0) {
      strategy_.start = space_.copy_of(strategy_.start);
      project_out<T>(space_, V, strategy_.start);
    }
    Measured<T> rest = measure(deflated(A_.map, V, 0), strategy_.seed, monitor_);
    if (goal_.which != Which::magnitude && !(goal_.is_positive && goal_.which == Which::largest)) {
      const Extent extent = survey(rest, strategy_.seed, monitor_, true);
      const double beyond = 2 * std::max(-extent.lowest, extent.highest);
      rest.map = deflated(A_.map, V, goal_.which == Which::largest ? -beyond : beyond);
    }
    rest.noise = A_.noise * rest.scale / A_.scale;
    return rest;
  }

  Problem<T> pose(const Measured<T>& A, Index k, Which which) const {
    Accuracy accuracy = goal_.accuracy;
    accuracy.epsilon = epsilon<T>;
    accuracy.norm = A.norm;
    accuracy.noise = A.noise;
    accuracy.backward_error /= A.scale;
    accuracy.deflated_norm = accuracy.is_squared ? solution_.norm * A.scale : 0;
    return {.A = {A.map, which == Which::smallest ? -A.scale : A.scale, monitor_},
            .monitor = monitor_,
            .k = k,
            .both_ends = which == Which::magnitude,
            .accuracy = accuracy,
            .random = {strategy_.seed, Stream::solver}};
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

  void make_room(Problem<T>& problem, const RitzPairs<T>& pairs) {
    const double last = pairs.values[problem.k - 1];
    const bool has_digits = std::abs(last) > 100 * problem.accuracy.floor(last);
    if (!has_digits && goal_.rescue) {
      rescue();
    } else if (const Index count = count_dominant(problem, pairs, goal_.accuracy.range)) {
      settle(problem, pairs, count);
      const bool keeps_start = has_digits || strategy_.only_judges;
      strategy_.start =
          keeps_start ? space_.copy_of(pairs.vectors.columns(count, problem.k - count)) : Tall<T>{};
      strategy_.start_is_hint = false;
    } else if (count_dominant(problem, pairs, 1e3 * goal_.accuracy.range) == 0) {
      find_large_values();
    } else {
      goal_.accuracy.range *= 1e3;
    }
  }

  /// The values that swamp the pairs are at the far end, or else wanted ones that the start lacks.
  void find_large_values() {
    if (set_far_end_aside()) {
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

  void settle(Problem<T>& problem, const RitzPairs<T>& pairs, Index count) {
    const Tall<T> V = purified(problem, pairs.vectors.columns(0, count));
    const RitzPairs<T> pure = rayleigh_ritz<T>(problem, V, space_.allocate(count), count);
    const RitzPairs<T>& judged = strategy_.only_judges ? pairs : pure;
    const Findings<T> found = findings_of(problem, judged, {});
    for (Index i = 0; i < count; ++i) {
      settled_.push_back(found.pairs[i]);
      settled_.back().passes |= problem.accuracy.takes_for_noise(judged.residuals[i]);
    }
    vectors_ = settled_and(pure.vectors);
  }

  bool set_far_end_aside() {
    const Index room = space_.size - goal_.k - solution_.unwanted.cols;
    if (room < 1 || goal_.is_positive || goal_.which == Which::magnitude) {
      return false;
    }
    const Measured<T> plain = measure(deflated(A_.map, known(), 0), strategy_.seed, monitor_);
    Problem<T> far = pose(plain, std::min<Index>(room, 8),
                          goal_.which == Which::largest ? Which::smallest : Which::largest);
    const RitzPairs<T> pairs = solve<T>(far, {.seed = strategy_.seed, .certify = false}).pairs;
    const Index count = count_dominant(far, pairs, goal_.accuracy.range);
    if (count == 0 || pairs.values[count - 1] <= 0) {
      return false;
    }
    solution_.unwanted =
        space_.side_by_side(solution_.unwanted, purified(far, pairs.vectors.columns(0, count)));
    return true;
  }

  void rescue() {
    const auto [values, V] = std::exchange(goal_.rescue, {})();
    if (values.empty()) {
      return;
    }
    solution_.method = "golub_kahan";
    const double last = std::max(values.back(), 1e4 * epsilon<T> * epsilon<T> * values.front());
    settled_.clear();
    while (values[settled_.size()] > goal_.accuracy.range * last) {
      settled_.push_back({.value = values[settled_.size()], .passes = true});
    }
    const Index count = std::ssize(settled_);
    vectors_ = space_.copy_of(V.columns(0, count));
    strategy_.start = space_.copy_of(V.columns(count, goal_.k - count));
    strategy_.start_is_hint = false;
  }

  /// An earlier run may have missed copies of a large value, and settled on lesser ones.
  bool release(const Problem<T>& problem, const RitzPairs<T>& pairs) {
    const Findings<T> found = findings_of(problem, pairs, {});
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
    return true;
  }

  Solution<T> merged(const Problem<T>& problem, Outcome<T> outcome) {
    if (problem.accuracy.is_squared) {  // A root magnifies the rounding of a small square.
      outcome.judgement.estimate -= problem.accuracy.floor(0);
      outcome.judgement.bound += problem.accuracy.floor(0);
    }
    Findings<T>& found = solution_.findings =
        findings_of(problem, outcome.pairs, std::move(outcome.judgement));
    solution_.path = std::move(outcome.path);
    solution_.vectors = outcome.pairs.vectors;
    solution_.vectors.cols = problem.k;
    if (solution_.unwanted.cols + vectors_.cols == 0) {
      return std::move(solution_);
    }
    const Tall<T> all = settled_and(solution_.vectors);
    settled_.insert(settled_.end(), found.pairs.begin(), found.pairs.end());
    std::vector<Index> order(goal_.k);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{},
                             [&](Index i) { return found.rank(settled_[i].value); });
    found.pairs.resize(goal_.k);
    std::ranges::transform(order, found.pairs.begin(), [&](Index i) { return settled_[i]; });
    solution_.vectors = space_.gather(all, order);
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
  Monitor& monitor_;
  RandomColumns random_;
  std::vector<Finding> settled_;  ///< Wanted pairs that are out of the operator,
  Tall<T> vectors_;               ///< and their vectors.
  Solution<T> solution_;
};

}  // namespace

template <Scalar T>
Solution<T> solve_in_stages(const Measured<T>& A, Goal<T> goal, Strategy<T> strategy,
                            Monitor& monitor) {
  return Stages<T>(A, std::move(goal), std::move(strategy), monitor).run();
}

template <Scalar T>
Extent survey(const Measured<T>& A, std::uint64_t seed, Monitor& monitor, bool widened) {
  RandomColumns random{seed, Stream::input_check, Distribution::uniform, 2};
  const RitzSystem<T> ritz = few_steps<T>(WorkingMap<T>(A.map, A.scale, monitor), 30, random);
  const Extent extent = widened ? extent_of(ritz) : Extent{ritz.values.front(), ritz.values.back()};
  return {extent.lowest / A.scale, extent.highest / A.scale};
}

#define INSTANTIATE(T)                                                                      \
  template Solution<T> solve_in_stages(const Measured<T>&, Goal<T>, Strategy<T>, Monitor&); \
  template Extent survey(const Measured<T>&, std::uint64_t, Monitor&, bool);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
