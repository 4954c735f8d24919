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
                   std::span<const Spare> spares, double level)
    : ends_per_probe_(both_ends ? 2 : 1),
      spares_(spares),
      level_(level),
      blind_(blind_below(filter, both_ends)) {
  for (const Tridiagonal& record : records) {
    ends_.push_back({record, filter, false});
    if (both_ends) {
      ends_.push_back({record.mirrored(), filter.mirrored(), true});
    }
  }
  for (End& end : ends_) {
    const double top = end.record.top();
    if (!filter.is_active() || top > 1) {
      end.estimate = end.filter.inverse(top);
    }
  }
}

double Evidence::estimate() const { return std::ranges::max(ends_, {}, &End::estimate).estimate; }

bool Evidence::excludes(double t) const {
  const double rest = t - coupling(spares_, t);
  return rest > blind_ && std::ranges::all_of(ends_, [&](const End& end) {
           return end.record.excludes(end.filter(rest), level_);
         });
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
