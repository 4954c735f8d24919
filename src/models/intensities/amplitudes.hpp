#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/text.hpp"
#include "estimate/measurements.hpp"

namespace eigenscape::detail {

/// The measurements, clamped at zero and in units of their mean. Missing ones stay NaN, and
/// count as zeros in that mean.
template <class R>
struct Intensities {
  std::span<const R> given;
  double mean = 0;
  Index negatives = 0;
  Index missing = 0;
  std::vector<R> amplitudes;

  Intensities(std::span<const R> y, Index rows) : given(y), amplitudes(y.size()) {
    std::ranges::transform(y, amplitudes.begin(), [&](R value) {
      missing += std::isnan(value) ? 1 : 0;
      return std::isnan(value) ? 0 : value;
    });
    if (missing == rows && rows > 0) {
      refuse("all measurements are missing, so there is nothing to recover. Check the data.");
    }
    const double largest = check_measurements<R>(amplitudes, rows);
    double positive_squares = 0;
    double negative_squares = 0;
    double lowest = 0;
    for (const R value : amplitudes) {
      const double share = value / largest;
      mean += std::max(share, 0.0);
      (share < 0 ? negative_squares : positive_squares) += share * share;
      negatives += share < 0 ? 1 : 0;
      lowest = std::min(lowest, share);
    }
    if (negative_squares > positive_squares / 4 || lowest < -0.5) {
      const auto at = std::ranges::min_element(amplitudes);
      refuse("measurement ", at - amplitudes.begin(), " (from 0) is ", *at,
             ", too far below zero to be noise. Pass intensities |Ax|^2, not Ax or decibels.");
    }
    mean = mean / static_cast<double>(rows) * largest;
    std::ranges::transform(y, amplitudes.begin(), [&](R value) {
      return value < 0 ? 0 : static_cast<R>(std::sqrt(value / mean));
    });
  }

  [[nodiscard]] std::vector<R> unclamped() const {
    std::vector<R> u(given.size());
    std::ranges::transform(given, u.begin(), [&](R value) { return static_cast<R>(value / mean); });
    return u;
  }
};

}  // namespace eigenscape::detail
