#include "api/search.hpp"

#include "api/input.hpp"
#include "solvers/extent.hpp"
#include "solvers/lanczos.hpp"
#include "solvers/lanczos_plan.hpp"
#include "solvers/lobpcg.hpp"
#include "solvers/riemannian.hpp"

namespace eigenscape::detail {
namespace {

/// Without a certificate, probes only screen for missed copies, and need less confidence.
constexpr double screening_probability = 1e-3;

template <class T>
bool has_room(const Problem<T>& problem, Index width) {
  return plan_lanczos(problem, problem.k, width).capacity > 0;
}

template <class T>
class Search {
 public:
  Search(Problem<T>& problem, const Strategy<T>& strategy)
      : problem_(problem),
        budget_(problem.budget),
        strategy_(strategy),
        k_(problem.k),
        width_(is_riemannian(strategy.method) || strategy.method == Method::lobpcg
                   ? k_
                   : default_width(k_, problem.A.hints())),
        judge_(problem, strategy.seed,
               strategy.certify ? strategy.failure_probability : screening_probability) {
    // Single precision has few digits to spare, so all that rounding allows means more of them.
    if (std::same_as<Real<T>, float> && problem.accuracy.tol < 100 * epsilon<T>) {
      margin_ = Accuracy::least_share;
    }
  }

  Outcome<T> run() {
    begin();
    try {
      alternate();
    } catch (const Interruption&) {
      if (pairs().count() < k_) {
        throw;
      }
    }
    return std::move(outcome_);
  }

 private:
  void alternate() {
    while (converge() && (strategy_.certify || may_miss_values())) {
      examine();
      const Verdict verdict = outcome_.judgement.verdict;
      if (verdict == Verdict::tie && may_sharpen()) {
        sharpen();
      } else if (verdict != Verdict::saddle || !escape()) {
        break;
      }
    }
  }

  [[nodiscard]] bool is_warm() const {
    return strategy_.start.cols > 0 && !strategy_.start_is_hint;
  }
  [[nodiscard]] const RitzPairs<T>& pairs() const { return outcome_.pairs; }
  [[nodiscard]] double excess() const { return pairs().excess(k_, problem_.accuracy); }
  [[nodiscard]] double rank(Index i) const { return problem_.rank(pairs().values[i]); }

  void survey() {
    if (budget_.affords(survey_steps + k_)) {
      survey_spectrum(problem_);
    }
  }

  Tall<T> orthonormal_start() {
    Tall<T> V = problem_.space().copy_of(strategy_.start);
    make_orthonormal<T>(problem_.space(), V, problem_.random);
    return V;
  }

  void begin() {
    if (is_riemannian(strategy_.method)) {
      outcome_.method = riemannian_name(strategy_.method);
      outcome_.path.emplace();
      survey();
      outcome_.pairs = descend(is_warm() ? orthonormal_start() : Tall<T>{});
      return;
    }
    if (is_warm()) {
      const Tall<T> V = orthonormal_start();
      outcome_.pairs = rayleigh_ritz<T>(problem_, V, problem_.space().allocate(V.cols), k_);
    } else if (strategy_.start.cols > 0) {
      hint_ = orthonormal_start();
    }
    if (strategy_.method == Method::lobpcg) {
      outcome_.method = "lobpcg";
    }
    if (is_warm() || strategy_.method == Method::lobpcg) {
      survey();
    }
  }

  RitzPairs<T> descend(Tall<T> start, Tall<T> escapes = {}) {
    return riemannian<T>(problem_,
                         {strategy_.method, margin_, std::move(start), std::move(escapes)},
                         *outcome_.path);
  }

  RitzPairs<T> next_round(Index width, Tall<T> escapes = {}) {
    if (is_riemannian(strategy_.method)) {
      return descend(pairs().vectors, std::move(escapes));
    }
    if (strategy_.method == Method::lobpcg) {
      return lobpcg<T>(problem_,
                       {strategy_.preconditioner.get(), margin_, pairs().vectors, escapes});
    }
    // Spares fill the closing products up to whole blocks.
    const Index spares = strategy_.certify ? 4 + (4 - k_ % 4) % 4 : 0;
    const Index room = problem_.space().size - 2 * k_ - 1;
    return lanczos<T>(problem_, {width, std::min(spares, room), margin_,
                                 pairs().count() > 0 ? &pairs() : nullptr, std::move(escapes)});
  }

  void adopt(RitzPairs<T> better) {
    outcome_.pairs = std::move(better);
    outcome_.judgement = {};
  }

  /// Estimated residuals can be too hopeful, so rounds go on until the measured ones pass.
  bool converge() {
    for (int futile = 0; excess() > 1;) {
      if (futile == 3) {
        budget_.give_up();
      }
      if (budget_.has_ended() && pairs().count() >= k_) {
        return false;
      }
      const double before = excess();
      RitzPairs<T> next = next_round(width_, std::exchange(hint_, {}));
      // A round that was cut short may have less to show than it started with.
      if (!budget_.has_ended() || next.excess(k_, problem_.accuracy) <= before) {
        adopt(std::move(next));
      }
      if (is_swamped(problem_, strategy_, pairs())) {
        return false;
      }
      if (excess() > std::max(1.0, before / 2)) {
        ++futile;
        settle_for_noise();
      }
      margin_ = excess() > 1 ? std::max(margin_ / 2, Accuracy::least_share) : margin_;
    }
    return !is_swamped(problem_, strategy_, pairs());
  }

  void settle_for_noise() {
    double worst = 0;
    for (Index i = 0; i < k_; ++i) {
      worst = pairs().passes(i, problem_.accuracy) ? worst : std::max(worst, pairs().residuals[i]);
    }
    if (!budget_.has_ended() && problem_.accuracy.takes_for_noise(worst)) {
      problem_.accuracy.noise = 2 * worst;
    }
  }

  /// A block of b vectors sees only b copies of an eigenvalue, and a warm start may see none.
  [[nodiscard]] bool may_miss_values() const { return is_warm() || places_at_risk() > 0; }

  /// How many of the pairs rank below a value that fills a block with its copies.
  [[nodiscard]] Index places_at_risk() const {
    for (Index i = 0; i + width_ < k_; ++i) {
      const double resolution = problem_.accuracy.allowed(pairs().values[i]);
      const auto copies = std::count_if(
          pairs().values.begin() + i, pairs().values.begin() + k_,
          [&](double value) { return std::abs(value - pairs().values[i]) <= 100 * resolution; });
      if (copies >= width_ && rank(i) - rank(k_ - 1) > resolution) {
        return std::max<Index>(1, k_ - i - copies);
      }
    }
    return 0;
  }

  void filter_probes() {
    const Accuracy& accuracy = problem_.accuracy;
    const double lowest = problem_.extent.value_or(Extent{}).lowest;
    const double last = rank(k_ - 1);
    const FilterGoal goal{{lowest, rank(0)},
                          false,
                          last,
                          infinity,
                          accuracy.allowed(last) / (epsilon<T> * accuracy.norm)};
    const double overhead = plan_lanczos(problem_, 0, 4).overhead;
    problem_.filter = lowest < last ? design_filter(goal, overhead) : Chebyshev{};
  }

  void examine() {
    Index passes = std::max<Index>(4 * budget_.passes(), is_warm() ? 2500 : 500);
    // The probes have no preconditioner, so they may need far more passes than LOBPCG did.
    if (strategy_.has_budget || strategy_.method == Method::lobpcg) {
      passes = std::numeric_limits<std::int32_t>::max();
    }
    if (strategy_.method == Method::lobpcg) {
      filter_probes();
    }
    if (strategy_.probe_allowance > budget_.max_products() - budget_.products()) {
      budget_.set_max_products(budget_.products() + strategy_.probe_allowance);
    }
    const Question question = !strategy_.certify                    ? Question::anything_missed
                              : may_sharpen() && !may_miss_values() ? Question::verdict_or_near_tie
                                                                    : Question::verdict;
    const Index before = budget_.products();
    outcome_.judgement = judge_.examine(pairs(), question, passes);
    if (strategy_.method == Method::lobpcg && outcome_.judgement.verdict == Verdict::saddle) {
      // LOBPCG needs a direction that beats the last vector in A itself, and not just in a filter.
      problem_.filter = {};
      outcome_.judgement = judge_.examine(pairs(), question, passes);
    }
    outcome_.probe_products += budget_.products() - before;
  }

  /// Returns whether to judge again: the pairs have improved, or the saddle was only noise.
  bool escape() {
    if (budget_.has_ended()) {
      return false;
    }
    // A wider block finds more of the missed copies at once.
    const Index wider =
        std::clamp<Index>((places_at_risk() + 3) / 4 * 4, 4, std::max<Index>(8, k_ / 16 * 4));
    const Hints hints = problem_.A.hints();
    const Index width =
        hints.width > 1 && !hints.is_streamed && has_room(problem_, wider) ? wider : width_;
    RitzPairs<T> next = next_round(width, std::move(outcome_.judgement.escapes));
    outcome_.judgement.escapes = {};
    if (std::isinf(next.block_residual)) {
      return false;
    }
    double gain = 0;
    for (Index i = 0; i < k_; ++i) {
      gain += problem_.rank(next.values[i]) - rank(i);
    }
    const double lead = outcome_.judgement.estimate - rank(k_ - 1);
    if (gain <= std::min(lead, slack(problem_, pairs())) / 2) {
      if (lead > problem_.accuracy.floor() && problem_.accuracy.takes_for_noise(lead)) {
        problem_.accuracy.noise = 2 * lead;
        outcome_.judgement = {};
        return true;
      }
      if (!budget_.has_ended()) {
        budget_.give_up();
      }
      return false;
    }
    adopt(std::move(next));
    ++outcome_.escapes;
    return true;
  }

  [[nodiscard]] Accuracy sharper_accuracy() const {
    Accuracy sharper = problem_.accuracy;
    sharper.ceiling = 1e-4 * sharper.allowed(pairs().values[k_ - 1]);
    return sharper;
  }

  [[nodiscard]] bool may_sharpen() const {
    const bool is_exact_tie =
        pairs().count() > k_ && rank(k_ - 1) - rank(k_) <= problem_.accuracy.floor();
    // Twice, as the first tie may turn out to hide a missed value.
    return !is_exact_tie && sharpenings_ < 2 && pairs().excess(k_, sharper_accuracy()) > 10;
  }

  /// Smaller residuals may show an apparent tie to be a gap. Failing to get them is no fault.
  void sharpen() {
    ++sharpenings_;
    const Accuracy usual = std::exchange(problem_.accuracy, sharper_accuracy());
    RitzPairs<T> next = next_round(width_);
    problem_.accuracy.ceiling = usual.ceiling;
    outcome_.judgement = {};
    if (next.excess(k_, problem_.accuracy) <= 1) {
      adopt(std::move(next));
    }
  }

  Problem<T>& problem_;
  Budget& budget_;
  const Strategy<T>& strategy_;
  Index k_;
  Index width_;
  Judge<T> judge_;
  Outcome<T> outcome_;
  Tall<T> hint_;
  double margin_ = 0.9;  ///< The share of the tolerance that estimated residuals may use.
  int sharpenings_ = 0;
};

}  // namespace

template <Scalar T>
bool iteration_fits(const Problem<T>& problem, Method method) {
  if (method == Method::lobpcg) {
    return 3 * lobpcg_width(problem.k) <= problem.space().size;
  }
  return has_room(problem, default_width(problem.k, problem.A.hints()));
}

template <Scalar T>
Outcome<T> search(Problem<T>& problem, const Strategy<T>& strategy) {
  return Search<T>(problem, strategy).run();
}

#define INSTANTIATE(T)                                     \
  template bool iteration_fits(const Problem<T>&, Method); \
  template Outcome<T> search(Problem<T>&, const Strategy<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
