#include "certificate/single_probes.hpp"

#include <numbers>

#include "solvers/accuracy.hpp"

namespace eigenscape::detail {
namespace {

/// The bound on a stray part is of the worst case. Real ones are thousands of times smaller, and
/// up to here do not slow a probe.
constexpr double harmless_stray = 10;
/// A hundred roundings to single precision, each of half an ε.
constexpr double single_floor = rounding_floor<float> / 2;

Octets::Numbers all(double value) {
  Octets::Numbers numbers;
  numbers.fill(value);
  return numbers;
}

double reciprocal_or_zero(double length) { return length > 0 ? 1 / length : 0; }

}  // namespace

SingleProbes::SingleProbes(OctetsPointer octets, RandomColumns draw, double norm, double residual)
    : octets_(std::move(octets)),
      norm_(norm),
      residual_(residual),
      most_stray_(residual > single_floor * norm ? single_floor * norm / residual
                                                 : harmless_stray) {
  draw.distribution = Distribution::uniform;
  octets_->fill_random(current_, draw);
  const Numbers lengths = lengths_in_complement(current_);
  longest_start_ = std::ranges::max(lengths);
  std::ranges::transform(lengths, factors_.begin(), reciprocal_or_zero);
  strays_ = {single_floor, 0};
}

SingleProbes::Numbers SingleProbes::lengths_in_complement(Block<float> Y) const {
  octets_->project_out(Y);
  Numbers lengths = octets_->combine(Y, all(1), Y, all(0), Y);
  std::ranges::for_each(lengths, [](double& length) { length = std::sqrt(length); });
  return lengths;
}

void SingleProbes::step() {
  const auto times = [](Numbers a, double sign, const Numbers& b) {
    std::ranges::transform(a, b, a.begin(), [=](double x, double y) { return sign * x * y; });
    return a;
  };
  octets_->multiply(current_, next_);
  const bool is_first = previous_factors_ == Numbers{};
  const Numbers diagonal =
      times(octets_->combine(next_, factors_, is_first ? current_ : previous_,
                             times(couplings_, -1, previous_factors_), current_),
            1, factors_);
  Numbers lengths = octets_->combine(next_, all(1), current_, times(diagonal, -1, factors_), next_);

  double stray = 0;
  for (Index j = 0; j < Octets::width; ++j) {
    lengths[j] = std::sqrt(lengths[j]);
    const double carried =
        (norm_ + std::abs(diagonal[j])) * strays_[0] + couplings_[j] * strays_[1];
    stray = std::max(stray, (carried + residual_ + error()) * reciprocal_or_zero(lengths[j]));
  }
  strays_ = {stray, strays_[0]};
  if (stray > most_stray_) {
    octets_->project_out(current_);
    lengths = lengths_in_complement(next_);
    strays_.fill(single_floor);
  }

  for (Index j = 0; j < Octets::width; ++j) {
    records_[j].append(diagonal[j], lengths[j]);
  }
  couplings_ = lengths;
  previous_factors_ = factors_;
  std::ranges::transform(lengths, factors_.begin(), reciprocal_or_zero);
  std::swap(previous_, current_);
  std::swap(current_, next_);
}

double SingleProbes::error() const {
  return single_floor * norm_ + residual_ * std::min(1.0, most_stray_);
}

double SingleProbes::level(double probability) const {
  // No section of the unit cube exceeds √2 (Ball 1986), so a start's part along a unit vector lies
  // within ±x with a chance of at most √2·x.
  const double each = std::pow(probability, 1.0 / Octets::width);
  return std::pow(std::numbers::sqrt2 * longest_start_ / each, 2);
}

}  // namespace eigenscape::detail
