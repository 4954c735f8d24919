#include "solvers/lanczos/basis.hpp"

namespace eigenscape::detail {

template <Scalar T>
LanczosBasis<T>::LanczosBasis(Problem<T>& problem, Round<T>& round, const LanczosPlan& plan,
                              Index spares)
    : problem_(problem),
      margin_(round.margin),
      spares_(spares),
      locked_(round.earlier.converged(problem.k, problem.accuracy())),
      plan_(plan),
      // The closing Rayleigh–Ritz step needs room for its vectors and their products.
      workspace_(problem.space().allocate(std::max(locked_ + plan.first_capacity + plan.width,
                                                   2 * (locked_ + problem.k + spares)))),
      krylov_(problem.space(), workspace_, locked_, plan.width, plan.first_capacity,
              problem.random) {
  const RitzPairs<T>& earlier = round.earlier;
  Index unlocked = 0;
  for (Index i = 0; i < std::min(problem.k, earlier.count()); ++i) {
    const bool lock = earlier.passes(i, problem.accuracy());
    const Index place = lock ? std::ssize(locked_ranks_) : locked_ + unlocked++;
    problem.backend().copy(workspace_.columns(place, 1), earlier.vectors.columns(i, 1));
    if (lock) {
      locked_ranks_.push_back(problem.rank(earlier.values[i]));
    }
  }
  if (round.witness != nullptr && plan.width > 1) {
    witness_ = round.witness;
    witness_->note_start(krylov_.start_at_random(witness_->draw()));
  } else {
    krylov_.start(round.seeds.cols > 0 ? Block<T>(round.seeds)
                                       : workspace_.columns(locked_, unlocked));
  }
  round.seeds = {};
  if (plan_.keeps_images && locked_ == 0 && problem.accuracy().asked().is_exact &&
      !problem.filter.is_active()) {
    krylov_.keep_images();
  }
}

template <Scalar T>
Index LanczosBasis<T>::products_to_go_on() const {
  const Index spares = plan_.checks_images ? std::min(spares_, tuning::usual_width) + 1 : spares_;
  const Index closing = locked_ + std::max<Index>(1, problem_.k - locked_) + spares;
  return plan_.width * problem_.filter.degree + closing;
}

template <Scalar T>
Forecast LanczosBasis<T>::new_forecast() const {
  return Forecast(std::max<Index>(2, (problem_.k - locked_) / plan_.width + 1));
}

template <Scalar T>
const Assessment<T>* LanczosBasis<T>::note_step(Forecast& forecast) {
  latest_.reset();
  forecast.count_step();
  const Assessment<T>* now = nullptr;
  if (forecast.is_test_due() || krylov_.is_full()) {
    excess_ = plan_.is_trial && !krylov_.is_full() ? glance() : 0;
    if (excess_ <= margin_) {
      now = &assess();
      converged_ = now->converged;
      excess_ = now->excess;
      tolerated_ =
          now->wanted > now->size() ? 0 : drift_tolerated_by(now->value_at(now->wanted - 1));
    }
    forecast.note_test(excess_ / margin_, test_cost());
  }
  problem_.budget->note_step(converged_, excess_, converged_at_.has_value());
  return now;
}

template <Scalar T>
double LanczosBasis<T>::glance() {
  const RitzSystem<T> last =
      krylov_.ritz_pairs({problem_.k - 1, problem_.k}, problem_.both_ends, false);
  return excess_of(last.values[0], last.residuals[0]);
}

template <Scalar T>
double LanczosBasis<T>::excess_of(double value, double residual) const {
  const Accuracy& accuracy = problem_.accuracy();
  const double share =
      std::max(accuracy.worthwhile_share(value), std::min(1.0, Accuracy::least_share / margin_));
  return residual / (accuracy.allowed(value) * share);
}

template <Scalar T>
RitzSystem<T> LanczosBasis<T>::ritz_to_assess() const {
  const Index k = problem_.k;
  // The policies look some way beyond the wanted pairs.
  const Index count = k + spares_ + (plan_.is_trial ? 0 : tuning::young_basis * k + 1);
  const bool restarts = krylov_.is_full() && !plan_.is_trial;
  if (krylov_.is_tridiagonal() && !restarts && count + 1 < krylov_.size()) {
    return krylov_.ritz_pairs({0, count}, problem_.both_ends, true);
  }
  return restarts ? krylov_.ritz_system() : krylov_.ritz_values();
}

template <Scalar T>
const Assessment<T>& LanczosBasis<T>::assess() {
  const Chebyshev& filter = problem_.filter;
  const Accuracy& accuracy = problem_.accuracy();
  Assessment<T>& now =
      latest_.emplace(Assessment<T>{.ritz = ritz_to_assess(), .is_full = krylov_.is_full()});
  for (const double value : now.ritz.values) {
    now.values.push_back(filter.inverse(value));
  }
  now.order = problem_.most_wanted_first(now.values);
  problem_.observe(now.values);

  // A new value must beat a locked one by more than rounding to displace it.
  now.wanted = std::max<Index>(1, problem_.k - locked_);
  while (now.wanted < std::min(problem_.k, now.size()) &&
         problem_.rank(now.value_at(now.wanted)) >
             locked_ranks_[problem_.k - now.wanted - 1] + accuracy.floor()) {
    ++now.wanted;
  }
  now.last_locked = now.wanted < problem_.k ? locked_ranks_[problem_.k - now.wanted - 1] : infinity;
  now.excess = now.wanted > now.size() ? infinity : 0;
  now.converged = problem_.k - now.wanted;
  for (const Index i : now.best(now.wanted)) {
    const double residual = filter.residual_bound(now.ritz.values[i], now.ritz.residuals[i]);
    now.excess = std::max(now.excess, excess_of(now.values[i], residual));
    now.converged += residual <= accuracy.allowed(now.values[i]) ? 1 : 0;
  }
  return now;
}

/// Nothing, unless keeping orthogonality is dear and the products are exact to rounding.
template <Scalar T>
double LanczosBasis<T>::drift_tolerated_by(double last_value) const {
  const Accuracy& accuracy = problem_.accuracy();
  const bool is_dear =
      krylov_.is_tridiagonal() || plan_.overhead >= tuning::overhead_worth_skipping;
  if (problem_.filter.is_active() || !is_dear || !accuracy.asked().is_exact ||
      accuracy.known().noise > rounding_floor<T> * accuracy.norm()) {
    return 0;
  }
  // Ranks only rise, so a positive one bounds the size of the wanted values from below.
  const double last = problem_.rank(last_value);
  return tuning::share_for_drift * margin_ * accuracy.allowed(std::max(last, 0.0));
}

template <Scalar T>
double LanczosBasis<T>::test_cost() const {
  const double cost = krylov_.is_tridiagonal()
                          ? tuning::cost_of_a_glance * static_cast<double>(krylov_.size())
                          : problem_.backend().cost_model().eigensystem(krylov_.size());
  const auto extra_passes = static_cast<double>(problem_.filter.degree - 1);
  return cost / (plan_.step_cost * (1 + extra_passes / (1 + plan_.overhead)));
}

template <Scalar T>
void LanczosBasis<T>::shrink(const Assessment<T>& now, Index kept) {
  krylov_.shrink(now.ritz.vectors.cols() > 0 ? now.ritz : krylov_.ritz_system(), now.best(kept));
  latest_.reset();
}

template <Scalar T>
void LanczosBasis<T>::restart(const Assessment<T>& now) {
  if (++restarts_ > tuning::restarts_with_images) {
    krylov_.drop_images();
  }
  const Index dropped =
      tuning::DroppedShare::num * (plan_.capacity - now.wanted) / tuning::DroppedShare::den;
  const Index kept = plan_.capacity - std::max<Index>(1, dropped / plan_.width) * plan_.width;
  witness_ = restarts_ > tuning::most_restarts_of_a_proof ? nullptr : witness_;
  if (witness_ != nullptr) {
    witness_->note_restart(cycle_of(now), kept);
  }
  shrink(now, kept);
  krylov_.limit_capacity(plan_.capacity);
}

template <Scalar T>
void LanczosBasis<T>::note_rounded() {
  krylov_.drop_images();
  if (witness_ != nullptr) {
    witness_->note_copy(krylov_.size(), problem_.rounded->error_at(problem_.accuracy().norm()));
  }
}

template <Scalar T>
bool LanczosBasis<T>::grow() {
  if (plan_.last_capacity <= krylov_.size() + plan_.capacity) {
    return false;
  }
  Tall<T> larger = problem_.space().allocate(plan_.last_capacity + 1);
  problem_.backend().copy(larger.columns(0, krylov_.size() + 1),
                          workspace_.columns(0, krylov_.size() + 1));
  workspace_ = std::move(larger);
  krylov_.move_to(workspace_, plan_.last_capacity);
  return true;
}

template <Scalar T>
Cycle<Wide<T>> LanczosBasis<T>::cycle_of(const Assessment<T>& now) const {
  const Accuracy& accuracy = problem_.accuracy();
  Cycle<Wide<T>> cycle{
      {}, select_columns(now.ritz.vectors, now.order), {}, accuracy.floor() + krylov_.omitted()};
  cycle.couplings = krylov_.couplings(cycle.vectors);
  for (const Index i : now.order) {
    cycle.values.push_back(now.ritz.values[i]);
  }
  return cycle;
}

template <Scalar T>
bool LanczosBasis<T>::has_finished(Forecast& forecast) {
  if (witness_ == nullptr) {
    return true;
  }
  Assessment<T>& now = *latest_;
  if (now.ritz.vectors.cols() == 0) {
    now.ritz = krylov_.ritz_system();
  }
  const auto steps =
      static_cast<double>(converged_at_.emplace(converged_at_.value_or(forecast.steps())));
  const double affordable = tuning::share_for_a_proof * steps;
  const double shortfall = witness_->shortfall(cycle_of(now), affordable * plan_.step_cost);
  if (shortfall <= 1) {
    spares_ = witness_->pairs_needed() - problem_.k;
    return true;
  }
  // The residuals have fallen by about the tolerance, and at first the evidence should keep pace.
  const auto done = static_cast<double>(forecast.steps());
  const double rate =
      last_attempt_ ? std::log(last_attempt_->shortfall / shortfall) / (done - last_attempt_->steps)
                    : -std::log(std::max(problem_.accuracy().asked().tol, epsilon<T>)) / steps;
  const double needed = std::log(shortfall) / rate;
  if (!(rate > 0 && done - steps + needed < affordable / 2)) {
    return true;
  }
  last_attempt_ = {done, shortfall};
  forecast.test_after(std::lround(std::ceil(needed)));
  return false;
}

template <Scalar T>
void LanczosBasis<T>::start_afresh(const Assessment<T>& now) {
  krylov_.drop_images();
  witness_ = nullptr;
  shrink(now, std::max(now.wanted, plan_.width));
  krylov_.limit_capacity(plan_.capacity);
  krylov_.start(krylov_.basis());
  tolerated_ = 0;
}

template <Scalar T>
Index LanczosBasis<T>::keep_best() {
  if (!found_ && krylov_.size() > 0) {
    const Assessment<T>& last = latest_ ? *latest_ : assess();
    const Accuracy& accuracy = problem_.accuracy();
    const double rounding = tuning::roundoffs_for_images * epsilon<T> *
                            std::max(accuracy.norm(), accuracy.known().deflated_norm);
    const auto has_room = [&](Index i) { return accuracy.allowed(last.values[i]) > rounding; };
    if (!std::ranges::all_of(last.best(last.wanted), has_room)) {
      krylov_.drop_images();
    }
    if (plan_.checks_images) {
      spares_ = std::min(spares_, std::max<Index>(1, last.settled_spares()));
    }
    shrink(last, last.wanted + spares_);
  }
  return found_.emplace(locked_ + krylov_.size());
}

template <Scalar T>
bool LanczosBasis<T>::are_images_true(ConstBlock<T> V) {
  const Index k = problem_.k;
  Small<T> mixture(k, 1);
  const RandomColumn weights(problem_.random.take(1), 0);
  for (Index i = 0; i < k; ++i) {
    mixture(i, 0) = 2 + weights.at<double>(i);
  }
  const Block<T> x = workspace_.columns(V.cols, 1);
  const Block<T> y = workspace_.columns(V.cols + 1, 1);
  problem_.backend().assign_product(x, V.columns(0, k), mixture);
  problem_.A.apply(x, y);
  problem_.backend().subtract_product(y, krylov_.images().columns(0, k), mixture);
  return problem_.space().norms(y)[0] <= tuning::share_of_floor_for_images * rounding_floor<T> *
                                             problem_.accuracy().norm() * column_norm(mixture, 0);
}

template <Scalar T>
RitzPairs<T> LanczosBasis<T>::measured_pairs() {
  const Index found = keep_best();
  const Index count = std::max(found, problem_.k);
  // A run that ends at once has only its seeds, and then random vectors, to offer.
  const Index seeded = std::min(count, found + plan_.width);
  problem_.space().fill_random(workspace_.columns(seeded, count - seeded), problem_.random);
  const Block<T> V = workspace_.columns(0, count);
  const Small<T> R =
      orthonormalise<T>(problem_.space(), V.columns(0, 0), V, epsilon<T>, problem_.random);
  const Small<T> change = combination(1, R, -1, identity<Wide<T>>(count));
  try {
    if (krylov_.has_images() && count == found &&
        frobenius_inner(change, change) < tuning::greatest_drift_of_images) {
      problem_.backend().assign_product(krylov_.images(), krylov_.images(), upper_inverse(R));
      if (!plan_.checks_images || are_images_true(V)) {
        RitzPairs<T> pairs =
            rayleigh_ritz_with<T>(problem_, V, krylov_.images(), problem_.k + spares_);
        pairs.shows_no_noise = plan_.checks_images;
        return pairs;
      }
    }
    const Index measured =
        plan_.checks_images ? std::min(count, problem_.k + tuning::usual_width) : count;
    return rayleigh_ritz<T>(problem_, V.columns(0, measured), workspace_.columns(count, measured),
                            problem_.k + spares_);
  } catch (const Interruption&) {
    return unmeasured_pairs();
  }
}

template <Scalar T>
RitzPairs<T> LanczosBasis<T>::unmeasured_pairs() {
  const Index k = problem_.k;
  const Index found = std::min(keep_best(), k);
  const Block<T> V = workspace_.columns(0, k);
  problem_.space().fill_random(V.columns(found, k - found), problem_.random);
  return {problem_.space().copy_of(V), std::vector<double>(k, problem_.accuracy().norm()),
          std::vector<double>(k, infinity), infinity};
}

#define INSTANTIATE(T) template class LanczosBasis<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
