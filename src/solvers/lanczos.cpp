#include "solvers/lanczos.hpp"

#include "solvers/extent.hpp"
#include "solvers/krylov.hpp"
#include "solvers/lanczos_plan.hpp"
#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {
namespace {

/// Each restart adds rounding to the stored products, and makes the closing ones count for less.
constexpr int restarts_with_images = 8;

/// Making a rounded copy, and the closing pass that it needs, cost as much as it saves in these.
constexpr double steps_worth_rounding = 10;
constexpr double usual_rounding = 1e-9;

/// The Ritz pairs of a basis, as pairs of A rather than of its filter.
template <class T>
struct Assessment {
  RitzSystem<T> ritz;
  std::vector<double> values;
  std::vector<Index> order;  ///< Most wanted first.
  Index wanted = 0;          ///< How many are among the best k, the locked ones considered.
  Index converged = 0;
  double excess = 0;

  [[nodiscard]] std::vector<Index> best(Index count) const {
    return {order.begin(), order.begin() + std::min(count, std::ssize(order))};
  }
};

template <class T>
class BlockLanczos {
 public:
  BlockLanczos(Problem<T>& problem, LanczosRound<T> round)
      : problem_(problem),
        round_(std::move(round)),
        locked_(count_locked()),
        plan_(plan_lanczos(problem, locked_, round_.width)),
        // The closing Rayleigh–Ritz step needs room for its vectors and their products.
        workspace_(problem.space().allocate(std::max(locked_ + plan_.capacity + plan_.width,
                                                     2 * (locked_ + problem.k + round_.spares)))),
        krylov_(problem.space(), workspace_, locked_, plan_.width, plan_.capacity, problem.random) {
  }

  RitzPairs<T> run() {
    start();
    try {
      while (iterate()) {
      }
      return finish();
    } catch (const Interruption&) {
      return unmeasured();
    }
  }

 private:
  [[nodiscard]] Index count_locked() const {
    return round_.earlier != nullptr ? round_.earlier->converged(problem_.k, problem_.accuracy) : 0;
  }

  void start() {
    Index seeds = 0;
    for (Index i = 0;
         round_.earlier != nullptr && i < std::min(problem_.k, round_.earlier->count()); ++i) {
      const bool lock = round_.earlier->passes(i, problem_.accuracy);
      const Index place = lock ? std::ssize(locked_ranks_) : locked_ + seeds++;
      problem_.backend().copy(workspace_.columns(place, 1), round_.earlier->vectors.columns(i, 1));
      if (lock) {
        locked_ranks_.push_back(problem_.rank(round_.earlier->values[i]));
      }
    }
    krylov_.start(round_.escapes.cols > 0 ? Block<T>(round_.escapes)
                                          : workspace_.columns(locked_, seeds));
    round_.escapes = {};
    if (plan_.keeps_images && locked_ == 0 && problem_.accuracy.is_exact &&
        !problem_.filter.is_active()) {
      krylov_.keep_images();
    }
  }

  /// Iterates on the current filter. Returns true if it has restarted for a better one.
  bool iterate() {
    const FilteredMap<T> B(problem_.A, problem_.filter);
    const Index step_products = plan_.width * problem_.filter.degree;
    const Index closing_products =
        locked_ + std::max<Index>(1, problem_.k - locked_) + round_.spares;
    Forecast forecast;
    Index next_test = std::max<Index>(2, (problem_.k - locked_) / plan_.width + 1);
    for (Index step = 1; problem_.budget.affords(step_products + closing_products); ++step) {
      krylov_.expand(is_rounded_ ? *problem_.rounded->copy : B, is_rounded_ ? 0 : tolerated_);
      if (step >= next_test || krylov_.is_full()) {
        latest_ = assess();
        converged_ = latest_->converged;
        excess_ = latest_->excess;
        tolerated_ = tolerated_error(*latest_);
        forecast.note(step, excess_ / round_.margin);
        next_test = step + forecast.steps_to_next_test(test_cost());
      } else {
        latest_.reset();
      }
      problem_.budget.note_step(converged_, excess_, false);
      if (!latest_) {
        continue;
      }
      if (excess_ <= round_.margin) {
        return false;
      }
      if (improve_filter(*latest_, step, forecast.remaining_steps())) {
        latest_.reset();
        return true;
      }
      if (step > 2 && excess_ > 1e4 && forecast.remaining_steps() > steps_worth_rounding) {
        consider_rounding(*latest_);
      }
      if (krylov_.is_full()) {
        if (++restarts_ > restarts_with_images) {
          krylov_.drop_images();
        }
        shrink(*latest_, kept_at_restart(latest_->wanted));
        latest_.reset();
      }
    }
    return false;
  }

  /// What lost orthogonality may add to the residuals. Nothing, unless keeping it is dear and the
  /// products are exact to rounding.
  [[nodiscard]] double tolerated_error(const Assessment<T>& now) const {
    const Accuracy& accuracy = problem_.accuracy;
    if (problem_.filter.is_active() || plan_.overhead < 0.3 || !accuracy.is_exact ||
        accuracy.noise > 100 * accuracy.epsilon * accuracy.norm || now.wanted > krylov_.size()) {
      return 0;
    }
    // Ranks only rise, so a positive one bounds the size of the wanted values from below.
    const double last = problem_.rank(now.values[now.order[now.wanted - 1]]);
    return 0.1 * round_.margin * accuracy.allowed(std::max(last, 0.0));
  }

  /// An error in a later product reaches a pair only through the part of it that is still to be
  /// found, which its residual over its gap estimates (Simoncini and Szyld 2003).
  [[nodiscard]] bool bears(const Assessment<T>& now, double error) const {
    if (now.wanted >= krylov_.size()) {
      return false;
    }
    const double next = problem_.rank(now.values[now.order[now.wanted]]);
    // A young basis has too few values near the top. Where they spread evenly about zero, the
    // wanted ones will end at the edge of that bulk or beyond.
    const double edge = krylov_.size() > 3 * now.wanted
                            ? 0
                            : std::min(problem_.rank(now.values[now.order[krylov_.size() / 3]]),
                                       -problem_.rank(now.values[now.order.back()]));
    return std::ranges::all_of(now.best(now.wanted), [&](Index i) {
      const double rank = problem_.rank(now.values[i]);
      const double residual = now.ritz.residuals[i];
      // Ranks only rise, and a negative one may end near zero.
      const double size = std::max({0.0, rank, -rank - 2 * residual, edge});
      return std::min(1.0, residual / (rank - next)) * error * typical_product_ <=
             0.3 * problem_.accuracy.allowed(size);
    });
  }

  /// Later rounds are exact, so they mend whatever the copy has cost.
  void consider_rounding(const Assessment<T>& now) {
    if (is_rounded_ || round_.earlier != nullptr || problem_.filter.is_active()) {
      return;
    }
    if (!problem_.rounded && bears(now, usual_rounding)) {
      problem_.rounded = problem_.A.rounded(Purpose::hermitian);
    }
    if (problem_.rounded && problem_.rounded->copy && bears(now, problem_.rounded->typical_error)) {
      is_rounded_ = true;
      krylov_.drop_images();
    }
  }

  void shrink(const Assessment<T>& now, Index kept) {
    krylov_.shrink(now.ritz.vectors.cols() > 0 ? now.ritz : krylov_.ritz_system(), now.best(kept));
  }

  [[nodiscard]] double test_cost() const {
    const double cost = problem_.backend().cost_model().eigensystem(krylov_.size());
    const auto extra_passes = static_cast<double>(problem_.filter.degree - 1);
    return cost / (plan_.step_cost * (1 + extra_passes / (1 + plan_.overhead)));
  }

  [[nodiscard]] Index kept_at_restart(Index wanted) const {
    // Two fifths of the unwanted Ritz vectors stay.
    const Index steps = std::max<Index>(1, 3 * (plan_.capacity - wanted) / 5 / plan_.width);
    return plan_.capacity - steps * plan_.width;
  }

  Assessment<T> assess() {
    const Chebyshev& filter = problem_.filter;
    Assessment<T> now{krylov_.is_full() ? krylov_.ritz_system() : krylov_.ritz_values(), {}, {}};
    for (const double value : now.ritz.values) {
      now.values.push_back(filter.inverse(value));
    }
    now.order = problem_.most_wanted_first(now.values);
    problem_.observe(now.values.front());
    problem_.observe(now.values.back());

    // A new value must beat a locked one by more than rounding to displace it.
    now.wanted = std::max<Index>(1, problem_.k - locked_);
    while (now.wanted < std::min(problem_.k, krylov_.size()) &&
           problem_.rank(now.values[now.order[now.wanted]]) >
               locked_ranks_[problem_.k - now.wanted - 1] + problem_.accuracy.floor()) {
      ++now.wanted;
    }
    now.excess = now.wanted > krylov_.size() ? infinity : 0;
    now.converged = problem_.k - now.wanted;
    for (const Index i : now.best(now.wanted)) {
      const double excess = filter.residual_bound(now.ritz.values[i], now.ritz.residuals[i]) /
                            problem_.accuracy.allowed(now.values[i]);
      const double share = std::max(problem_.accuracy.worthwhile_share(now.values[i]),
                                    std::min(1.0, Accuracy::least_share / round_.margin));
      now.excess = std::max(now.excess, excess / share);
      now.converged += excess <= 1 ? 1 : 0;
    }
    return now;
  }

  void widen_extent(const Assessment<T>& now) {
    Extent seen = extent_of(now.ritz);
    if (problem_.filter.is_active()) {
      // Here residuals say little about the far end, so only a value beyond the interval counts.
      seen = {now.values.front(), now.values.back()};
    }
    const Extent known = problem_.extent.value_or(seen);
    problem_.extent = {std::min(known.lowest, seen.lowest), std::max(known.highest, seen.highest)};
  }

  bool improve_filter(const Assessment<T>& now, Index step, double remaining_steps) {
    const Index enough = problem_.filter.is_active() ? survey_steps / 2 : survey_steps;
    if (plan_.overhead < 1 || (step < enough && !krylov_.is_full()) ||
        krylov_.size() < 2 * now.wanted) {
      return false;
    }
    if (!problem_.extent && round_.earlier != nullptr) {
      return false;
    }
    widen_extent(now);
    const double last = now.values[now.order[now.wanted - 1]];
    // A sharper cut than a block's own reach would hide the gap that Lanczos could use.
    const Index beyond = std::min(now.wanted + plan_.width, krylov_.size() - 1);
    const double unwanted =
        problem_.filter.is_active() ? problem_.rank(now.values[now.order[beyond]]) : infinity;
    // While the residuals stall, the forecast is far too gloomy.
    remaining_steps = std::min(remaining_steps, 5 * static_cast<double>(step));
    const FilterGoal goal{*problem_.extent, problem_.both_ends, problem_.rank(last), unwanted,
                          problem_.accuracy.allowed(last) / (epsilon<T> * problem_.accuracy.norm)};
    const Chebyshev proposed = design_filter(goal, plan_.overhead);
    const Index refilling = 2 * (problem_.k + plan_.width) * proposed.degree;
    if (!repays_restart(problem_.filter, proposed, goal, plan_, remaining_steps) ||
        refilling > problem_.budget.max_products() - problem_.budget.products()) {
      return false;
    }
    krylov_.drop_images();
    shrink(now, std::max(now.wanted, plan_.width));
    krylov_.start(krylov_.basis());
    problem_.filter = proposed;
    tolerated_ = 0;
    is_rounded_ = false;
    return true;
  }

  /// Stored products carry more rounding than fresh ones, which must not matter to the test.
  [[nodiscard]] bool has_digits_to_spare(const Assessment<T>& now) const {
    const Accuracy& accuracy = problem_.accuracy;
    return std::ranges::all_of(now.best(now.wanted), [&](Index i) {
      return accuracy.allowed(now.values[i]) >
             1e4 * epsilon<T> * std::max(accuracy.norm, accuracy.deflated_norm);
    });
  }

  /// Leaves the best vectors at the start of the workspace, and returns how many are Ritz vectors.
  Index keep_best() {
    if (krylov_.size() > 0) {
      const Assessment<T> last = latest_ ? *std::move(latest_) : assess();
      if (!has_digits_to_spare(last)) {
        krylov_.drop_images();
      }
      shrink(last, last.wanted + round_.spares);
    }
    return locked_ + krylov_.size();
  }

  /// What a run has to show when no more products can be had.
  RitzPairs<T> unmeasured() {
    const Index found = std::min(found_ ? *found_ : keep_best(), problem_.k);
    const Block<T> V = workspace_.columns(0, problem_.k);
    problem_.space().fill_random(V.columns(found, problem_.k - found), problem_.random);
    return {problem_.space().copy_of(V), std::vector<double>(problem_.k, problem_.accuracy.norm),
            std::vector<double>(problem_.k, infinity), infinity};
  }

  RitzPairs<T> finish() {
    const Index found = found_.emplace(keep_best());
    const Index count = std::max(found, problem_.k);
    // A run that ends at once has only its seeds, and then random vectors, to offer.
    const Index seeded = std::min(count, found + plan_.width);
    problem_.space().fill_random(workspace_.columns(seeded, count - seeded), problem_.random);
    const Block<T> V = workspace_.columns(0, count);
    const Small<T> R =
        orthonormalise<T>(problem_.space(), V.columns(0, 0), V, epsilon<T>, problem_.random);
    const Small<T> change = combination(1, R, -1, identity<Wide<T>>(count));
    if (krylov_.has_images() && count == found && frobenius_inner(change, change) < 0.01) {
      problem_.backend().assign_product(krylov_.images(), krylov_.images(), upper_inverse(R));
      return rayleigh_ritz_with<T>(problem_, V, krylov_.images(), problem_.k + round_.spares);
    }
    return rayleigh_ritz<T>(problem_, V, workspace_.columns(count, count),
                            problem_.k + round_.spares);
  }

  Problem<T>& problem_;
  LanczosRound<T> round_;
  Index locked_;
  LanczosPlan plan_;
  Tall<T> workspace_;
  Krylov<T> krylov_;
  std::vector<double> locked_ranks_;
  std::optional<Assessment<T>> latest_;              ///< Of the basis as it is now.
  double typical_product_ = problem_.accuracy.norm;  ///< Before any Ritz value has raised it.
  bool is_rounded_ = false;                          ///< Steps go through the rounded copy.
  std::optional<Index> found_;                       ///< Set once the best vectors are chosen.
  int restarts_ = 0;
  Index converged_ = 0;
  double excess_ = infinity;
  double tolerated_ = 0;
};

}  // namespace

template <Scalar T>
RitzPairs<T> lanczos(Problem<T>& problem, LanczosRound<T> round) {
  return BlockLanczos<T>(problem, std::move(round)).run();
}

#define INSTANTIATE(T) template RitzPairs<T> lanczos(Problem<T>&, LanczosRound<T>);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
