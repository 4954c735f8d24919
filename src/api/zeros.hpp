// Tells true zeros from values that are lost in rounding.
#pragma once

#include "api/pencil.hpp"
#include "api/stages.hpp"

namespace eigenscape::detail {

/// Zeros that rounding has split are a null space if the next value is this many times larger.
inline constexpr double wide_gap = 1000;

/// Whether the values all lie within their errors of zero, and far from the next. A short run on
/// the inverse resolves what lies near its shift.
template <Scalar T>
bool shows_null_space(const Findings<T>& found, const Measured<T>& inverse, const Pencil<T>& pencil,
                      std::uint64_t seed, Budget& budget) {
  double error = 0;
  for (const Finding& pair : found.pairs) {
    const double own =
        found.transform.error(pair.value, pair.slack) + pair.rounding / pencil.unit();
    const double size = std::abs(found.transform.eigenvalue(pair.value));
    // Single-precision entries are rounded by far more than their factors.
    if (size > (std::same_as<T, Wide<T>> ? 1 : 100) * own) {
      return false;
    }
    error = std::max({error, own, size});
  }
  // Stiff links can blur the whole spectrum but their own values.
  if (pencil.has_matrix() && !pencil.has_singular_mass() && !pencil.lacks_root() &&
      wide_gap * error > bulk_of(sample_spectrum(pencil.forward(), seed, budget))) {
    return false;
  }
  const auto is_in_gap = [&](double value) {
    const double size = std::abs(found.transform.pole.value_or(0) + 1 / value);
    return size > 10 * error && size < wide_gap * error;
  };
  // Up to two Ritz values may be on their way to further copies of zero.
  return std::ranges::count_if(sample_spectrum(inverse, seed, budget), is_in_gap) <= 2;
}

/// Values that are not resolved pass for zeros if they stand clear of the others, and are the few
/// at an end. What dominant values swamp is most of the spectrum.
template <Scalar T>
Index count_lost(const Solution<T>& solution, const Eigenpairs<T>& result, double blur) {
  constexpr double clearance = 3;
  const Findings<T>& found = solution.findings;
  const Index unresolved = std::ranges::count(result.resolved, false);
  if (unresolved == 0 || solution.has_true_zeros || found.converged() < found.count()) {
    return 0;
  }
  const bool has_all = result.resolved.back() || found.judgement.verdict == Verdict::optimal;
  const Index zeros = has_all ? unresolved : solution.size - (found.count() - unresolved);
  const bool is_small_end = has_all && std::abs(result.values.front()) <= clearance * blur;
  std::vector<double> sizes(result.values.size());
  std::ranges::transform(result.values, sizes.begin(),
                         [](double value) { return std::abs(value); });
  if (found.judgement.verdict == Verdict::optimal && result.certificate && is_small_end) {
    sizes.push_back(std::abs(result.certificate->next_estimate));
  }
  std::ranges::sort(sizes);
  // Factors may resolve how the entries' rounding has split a zero. Then the gap must be wide.
  double edge = blur;
  auto next = sizes.begin();
  for (; next != sizes.end() && *next <= clearance * edge; ++next) {
    edge = std::max(edge, *next);
  }
  const bool stand_clear = edge == blur || (next != sizes.end() && *next > wide_gap * edge);
  return stand_clear && (is_small_end || 2 * zeros <= solution.size) ? 0 : unresolved;
}

}  // namespace eigenscape::detail
