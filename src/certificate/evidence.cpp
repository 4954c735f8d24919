#include "certificate/evidence.hpp"

#include <algorithm>
#include <numbers>

namespace eigenscape::detail {

double coupling(std::span<const Spare> spares, double t) {
  double sum = 0;
  for (const Spare& spare : spares) {
    sum += t > spare.rank ? spare.residual * spare.residual / (t - spare.rank) : infinity;
  }
  return sum;
}

double blind_below(const Chebyshev& filter, bool both_ends) {
  if (!filter.is_active()) {
    return -infinity;
  }
  return both_ends ? std::max(filter.upper, -filter.lower) : filter.upper;
}

double exclusion_level(double probability, Index probes, Index dimension, bool is_complex) {
  const double each = std::pow(probability, 1 / static_cast<double>(probes));
  const auto size = static_cast<double>(dimension);
  return is_complex ? size / each : 2 * size / (std::numbers::pi * each * each);
}

Evidence::Evidence(const std::vector<Tridiagonal>& records, const Chebyshev& filter, bool both_ends,
                   std::span<const Spare> spares, double level, double error)
    : ends_per_probe_(both_ends ? 2 : 1),
      spares_(spares),
      level_(level),
      error_(error),
      blind_(blind_below(filter, both_ends)) {
  for (const Tridiagonal& record : records) {
    ends_.push_back({record, filter, false});
    if (both_ends) {
      ends_.push_back({record.mirrored(), filter.mirrored(), true});
    }
  }
}

double Evidence::End::estimate() const {
  const double top = record.top();
  return !filter.is_active() || top > 1 ? filter.inverse(top) : -infinity;
}

double Evidence::estimate() const {
  if (!estimate_) {
    double best = -infinity;
    for (const End& end : ends_) {
      if (!std::isfinite(best) || !end.record.is_above_top(end.filter(best))) {
        best = std::max(best, end.estimate());
      }
    }
    estimate_ = best - error_;
  }
  return *estimate_;
}

bool Evidence::excludes(double t) const {
  const double rest = t - coupling(spares_, t);
  return rest > blind_ && std::ranges::all_of(ends_, [&](const End& end) {
           if (error_ == 0) {
             return end.record.excludes(end.filter(rest), level_);
           }
           const auto [exact, per_error] = end.record.weight_above(rest);
           return (exact + error_ * per_error) * std::sqrt(level_) <= 1;
         });
}

bool Evidence::is_hopeless(double t) const {
  // That term only grows, and near its limit leaves the other too little.
  constexpr double greatest_share = 0.9;
  const double rest = t - coupling(spares_, t);
  return std::ranges::any_of(ends_, [&](const End& end) {
    return !(error_ * end.record.weight_above(rest).per_error * std::sqrt(level_) < greatest_share);
  });
}

double Evidence::bound_below(double excluded) const {
  constexpr int halvings = 10;
  return least_passing(
      estimate(), excluded, [&](double t) { return excludes(t); }, halvings);
}

double Evidence::bound() const {
  const double low = std::max(estimate(), blind_);
  for (int doubling = -60; doubling < 200; doubling += 4) {
    const double high = low + std::ldexp(1.0, doubling);
    if (excludes(high)) {
      return least_passing(low, high, [&](double t) { return excludes(t); });
    }
  }
  return infinity;
}

const Evidence::End& Evidence::best_end(Index probe) const {
  const auto first = ends_.begin() + probe * ends_per_probe_;
  return *std::ranges::max_element(first, first + ends_per_probe_, {}, &End::estimate);
}

}  // namespace eigenscape::detail
