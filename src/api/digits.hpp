// Whether rounding has left a solution too few digits, and what would win them back.
#pragma once

#include "transforms/transform.hpp"

namespace eigenscape::detail {

/// Rounding of this share of a value leaves it at most four digits.
inline constexpr double blurred_share = 1e-2;
/// A floor this many times the share that a value needs leaves it too few digits to return.
inline constexpr double grave_shortfall = 1000;
/// Up to this size, factors take at most seconds.
inline constexpr Index always_affordable = 4000;

/// Whether the floor is more than `shortfall` times what the tolerance needs of this value.
template <Scalar T>
bool lacks_digits(const Finding& pair, double tol, double shortfall) {
  constexpr double one_digit = 0.1;  // However loose the tolerance.
  return pair.floor >
         std::min(shortfall * needed_share(tol, epsilon<T>), one_digit) * std::abs(pair.value);
}

/// The same for any of a solution's values. Every Laplacian has a zero, which alone is not worth
/// large factors.
template <Scalar T>
bool lacks_digits(const Solution<T>& solution, double tol, double shortfall) {
  const auto lacks = [&](const Finding& pair) { return lacks_digits<T>(pair, tol, shortfall); };
  const std::vector<Finding>& pairs = solution.findings.pairs;
  return solution.norm > 0 &&
         (solution.size <= always_affordable ? std::ranges::any_of(pairs, lacks)
                                             : lacks(pairs.back()));
}

/// Whether the first value lies beyond zero, and dwarfs another.
template <Scalar T>
bool starts_far_out(const Solution<T>& solution) {
  constexpr double far_ratio = 30;  // A nearer one costs little more than a digit.
  const Findings<T>& found = solution.findings;
  const auto size = [](const Finding& pair) { return std::abs(pair.value); };
  return found.rank(found.pairs[0].value) >
         far_ratio * size(std::ranges::min(found.pairs, {}, size));
}

/// Whether the first value is what costs the last its digits. A shift beyond it would gain none.
template <Scalar T>
bool is_dominated(const Solution<T>& solution) {
  return starts_far_out(solution) &&
         norm_over_dominant * std::abs(solution.findings.pairs[0].value) >= solution.norm;
}

/// Whether the values are zeros that are not worth factors. Small problems have theirs checked.
template <Scalar T>
bool is_null_space(const Solution<T>& solution) {
  const bool is_isolated = solution.findings.judgement.verdict == Verdict::optimal &&
                           solution.findings.pairs.back().looks_like_zero();
  return solution.norm == 0 || is_isolated ||
         (solution.has_true_zeros && solution.size > always_affordable);
}

}  // namespace eigenscape::detail
