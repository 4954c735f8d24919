#include "models/completion/ridge_path.hpp"

#include <numeric>

namespace eigenscape::detail {
namespace {

constexpr double gentle_fade = 0.9;
constexpr double steepest_fade = 0.1;
constexpr double over_relaxation = 1.5;
constexpr Index most_sweeps = 1000;
/// A fit has settled once a sweep lowers its objective by this share; a trial, by the second.
constexpr double flat_objective = 2e-5;
constexpr double flat_in_trials = 1e-3;
/// Keeps an offset at zero, however far the ridges fade.
constexpr double forbidding_ridge = 1e100;
constexpr double least_ridge = 1e-3;

}  // namespace

Baseline Baseline::of(const Observations& seen, Adaptation columns) {
  const std::span<const double> values = seen.row_values();
  const auto count = static_cast<double>(values.size());
  Baseline found{std::reduce(values.begin(), values.end()) / count,
                 {},
                 {columns.is_scaled ? forbidding_ridge : 5, columns.is_centred ? least_ridge : 5}};
  Als als(seen, 0, found.mean);
  for (int sweep = 0; sweep < 6; ++sweep) {
    als.fit(column_side, {0, found.ridges});
    const double squares = als.fit(row_side, {0, found.ridges}).fitted;
    // MacKay's update, in which a line counts for the share of its offset that the data decide.
    std::array<double, 2> decided{};
    std::array<double, 2> sizes{};
    for (const Side side : {row_side, column_side}) {
      const Range lines = seen.lines(side);
      found.offsets[side].resize(lines.size());
      for (Index i = 0; i < lines.size(); ++i) {
        const auto length = static_cast<double>(seen.length(lines.first + i));
        const double offset = found.offsets[side][i] = als.offsets(side)(i, 0);
        decided[side] += length / (length + found.ridges[side]);
        sizes[side] += offset * offset;
      }
    }
    found.error = std::sqrt(squares / std::max(count - decided[0] - decided[1], count / 10));
    for (const Side side : {row_side, column_side}) {
      const double variance = std::max(sizes[side] / decided[side], 1e-300);
      if (!(side == row_side ? columns.is_scaled : columns.is_centred)) {
        found.ridges[side] = std::clamp(found.error * found.error / variance, least_ridge, 1e9);
      }
    }
  }
  return found;
}

RidgePath::RidgePath(Als& als, double top, const Baseline* baseline, double tol, Budget& budget)
    : als_(als),
      seen_(als.seen()),
      baseline_(baseline),
      tol_(std::max(tol, 1e-14)),
      budget_(budget),
      top_(top),
      ridge_(0.3 * top),
      fade_(gentle_fade) {
  const std::span<const double> values = seen_.row_values();
  squares_ = std::transform_reduce(values.begin(), values.end(), values.begin(), 0.0);
}

Ridges RidgePath::ridges() const {
  if (baseline_ == nullptr) {
    return {ridge_};
  }
  // The baseline took the factors' share for noise. A ridge far below that says there is less.
  const double noise = std::min(1.0, 4 * ridge_ / std::max(noise_edge(baseline_->error), 1e-300));
  return {ridge_, {noise * noise * baseline_->ridges[0], noise * noise * baseline_->ridges[1]}};
}

double RidgePath::held_out_count() const {
  double count = 0;
  for (Index line = 0; line < seen_.height; ++line) {
    count += seen_.offsets[line + 1] - seen_.fitted_ends[line];
  }
  return count;
}

double RidgePath::noise_edge(double size) const {
  const double p = seen_.share_seen();
  return size * (std::sqrt(p * static_cast<double>(seen_.height)) +
                 std::sqrt(p * static_cast<double>(seen_.width)));
}

bool RidgePath::is_in_the_noise() const {
  // Any structure left in the residual would by now be growing fast.
  const double size = std::sqrt(errors_.fitted / static_cast<double>(seen_.row_values().size()));
  return ridge_ < 0.1 * noise_edge(size) && misfit() > 0.99 * previous_misfit_;
}

bool RidgePath::sweep(double fade, double lowest, double relaxation) {
  if (!budget_.affords(als_.rank())) {
    return false;
  }
  budget_.count_pass(als_.rank());
  previous_misfit_ = misfit();
  for (const Side side : {column_side, row_side}) {
    ridge_ = std::max(fade * ridge_, lowest);
    errors_ = als_.fit(side, ridges(), relaxation);
  }
  ++sweeps_;
  budget_.note_step(0, misfit() / tol_, false);
  return true;
}

/// A misfit that falls as fast as the ridge is all the ridge's bias, so the ridge may fall faster.
bool RidgePath::fading_sweep(double lowest) {
  if (!sweep(fade_, lowest)) {
    return false;
  }
  const double rate = std::log(misfit() / previous_misfit_) / (2 * std::log(fade_));
  if (sweeps_ > 1) {
    fade_ = std::clamp(std::pow(fade_, rate > 0.95  ? 1.7
                                       : rate > 0.8 ? 1
                                                    : 0.5),
                       steepest_fade, gentle_fade);
  }
  return true;
}

Ending RidgePath::settle(double flat) {
  double before = infinity;
  double last_change = infinity;
  for (Index sweeps = 0; sweeps < most_sweeps; ++sweeps) {
    if (!sweep(1, 0, sweeps > 0 && ridge_ > 0 ? over_relaxation : 1)) {
      return Ending::interrupted;
    }
    const double objective = errors_.fitted + als_.penalty(ridges());
    // The penalty can dwarf the errors, and creep for ever as the factors even out. A misfit that
    // swings can stand still for one sweep by chance.
    const double change = std::abs(previous_misfit_ - misfit()) / misfit();
    const bool is_still = change <= flat && last_change <= 40 * flat;
    last_change = change;
    if (misfit() <= tol_ || before - objective <= flat * objective || is_still) {
      return misfit() <= tol_ ? Ending::target : Ending::stationary;
    }
    before = objective;
  }
  return Ending::slow;
}

Refinement RidgePath::outcome(Ending ending, double squares) const {
  return {ending, std::sqrt((std::isfinite(squares) ? squares : als_.measure().fitted) / squares_),
          sweeps_, "als"};
}

Refinement RidgePath::fade_away(bool persists) {
  Ending ending = Ending::target;
  while (!(misfit() <= tol_) && ending == Ending::target) {
    if (!fading_sweep()) {
      ending = Ending::interrupted;
    } else if (is_in_the_noise()) {
      ridge_ = 0;
      ending = persists ? settle(flat_objective) : Ending::stationary;
    } else if (sweeps_ >= most_sweeps) {
      ending = Ending::slow;
    }
  }
  ridge_ = 0;
  return outcome(ending, errors_.fitted);
}

Refinement RidgePath::fit_at(double ridge) {
  while (ridge_ > ridge && fading_sweep(ridge)) {
  }
  ridge_ = ridge;
  const Ending ending = settle(als_.holds_out() ? flat_in_trials : flat_objective);
  if (als_.holds_out()) {
    validation_error_ = std::sqrt(errors_.held_out / held_out_count());
  }
  return outcome(ending, errors_.fitted);
}

bool RidgePath::improves(Trial& best) const {
  const bool is_better = errors_.held_out < best.squares;
  if (is_better) {
    best = {ridge_, errors_.held_out, als_.save()};
  }
  return is_better;
}

Refinement RidgePath::choose_ridge() {
  Trial best{ridge_, infinity, als_.save()};
  als_.hold_out(true);
  while (sweeps_ < most_sweeps && fading_sweep()) {
    // The start has seen the held-out entries, and takes a few sweeps to forget them.
    const bool is_past_best = sweeps_ > 2 && !improves(best) && ridge_ < best.ridge / 4 &&
                              errors_.held_out > 1.02 * best.squares;
    if (is_past_best || is_in_the_noise() || misfit() <= tol_) {
      break;
    }
  }
  // A fading fit lags behind its ridge, so the best settled one lies higher up.
  als_.restore(best.factors);
  return raise_ridge(best.ridge);
}

Refinement RidgePath::choose_ridge_from_below() {
  // The ridge that Bayes would choose for factors of even size is the noise's variance over theirs.
  const auto count = static_cast<double>(seen_.row_values().size());
  const auto numbers = static_cast<double>((seen_.height + seen_.width) * als_.rank());
  const double ridge = als_.measure().fitted / count / (als_.penalty({1}) / numbers);
  als_.hold_out(true);
  return raise_ridge(std::min(ridge, top_ / 2));
}

Refinement RidgePath::raise_ridge(double lowest) {
  Trial best{ridge_ = lowest, infinity, als_.save()};
  for (bool is_better = true; is_better && best.ridge < top_; ridge_ *= 1.25) {
    is_better = settle(flat_in_trials) != Ending::interrupted && improves(best);
  }
  als_.restore(best.factors);
  ridge_ = best.ridge;

  const double held = held_out_count();
  double spread = 0;
  for (Index line = 0; line < seen_.height; ++line) {
    for (Index p = seen_.fitted_ends[line]; p < seen_.offsets[line + 1]; ++p) {
      spread += std::pow(seen_.values[p] - (baseline_ != nullptr ? baseline_->mean : 0), 2);
    }
  }
  validation_error_ = std::sqrt(best.squares / held);
  const double fitted = als_.measure().fitted;
  overfit_ = validation_error_ / std::sqrt(fitted / (seen_.offsets[seen_.height] - held));
  beats_a_constant_ = spread == 0 || best.squares <= 0.98 * spread;
  return outcome(budget_.has_ended() ? Ending::interrupted : Ending::stationary, fitted);
}

Refinement RidgePath::settle_on_all() {
  als_.hold_out(false);
  errors_.fitted = infinity;
  const Ending ending = settle(flat_objective);
  Refinement found = outcome(ending, errors_.fitted);
  if (ending == Ending::stationary && !beats_a_constant_) {
    found.reject("it predicts held-out entries no better than a constant. Supply more entries");
  }
  return found;
}

}  // namespace eigenscape::detail
