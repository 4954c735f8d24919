// Sparse matrices whose values follow from their pattern, and so need not be read.
#pragma once

#include <atomic>
#include <optional>

#include "backend/cpu/cpu.hpp"
#include "eigenscape/sparse.hpp"

namespace eigenscape::detail {

/// factor · SPS + diag(diagonal) + shift · I, where P is a stored matrix and S = diag(scaling).
struct PatternForm {
  double factor = 1;
  double shift = 0;
  std::vector<double> scaling = {};   ///< Empty for ones.
  std::vector<double> diagonal = {};  ///< Empty for zeros.
};

/// The form with the given S that turns ones into the values of these lines, to rounding.
template <class T, class I, class Scaling>
std::optional<PatternForm> fit_pattern_form(const SparseRef<T, I>& A, Index lines, Scaling scaling,
                                            const Cpu& cpu) {
  PatternForm found{.factor = 0, .diagonal = std::vector<double>(lines)};
  for (Index i = 0; i < lines && found.factor == 0; ++i) {
    for (Index p = A.offsets[i]; p < A.offsets[i + 1] && found.factor == 0; ++p) {
      found.factor = A.indices[p] == i ? 0 : A.values[p] / (scaling(i) * scaling(A.indices[p]));
    }
  }
  std::atomic<bool> fits = std::isfinite(found.factor);
  // A tiny diagonal entry is rounded to the size of the others. That is harmless beside them,
  // unless it has a row to itself or the rows are in different units.
  constexpr double far_ratio = 100;
  std::atomic<bool> has_tiny = false;
  std::atomic<bool> has_huge = false;
  const auto note = [](std::atomic<bool>& flag, bool holds) {
    if (holds && !flag) {
      flag = true;
    }
  };
  for_rows(cpu, lines, 1 + A.offsets[lines] / lines, [&](Range rows) {
    for (Index i = rows.first; i < rows.last && fits; ++i) {
      const double left = found.factor * scaling(i);
      for (Index p = A.offsets[i], end = A.offsets[i + 1]; p < end; ++p) {
        const double expected = left * scaling(A.indices[p]);
        if (A.indices[p] == i) {
          found.diagonal[i] += A.values[p] - expected;
          const double size = std::abs(A.values[p]);
          const bool is_tiny = size > 0 && far_ratio * size < std::abs(expected);
          note(has_tiny, is_tiny);
          note(has_huge,
               size > far_ratio * std::abs(expected) || (is_tiny && end == A.offsets[i] + 1));
        } else if (!(std::abs(A.values[p] - expected) <= 4 * epsilon<T> * std::abs(expected))) {
          fits = false;
        }
      }
    }
  });
  return fits && !(has_tiny && has_huge) ? std::optional(std::move(found)) : std::nullopt;
}

/// Knows a square matrix with any diagonal and equal values off it, as a graph's adjacency, its
/// Laplacian and a stencil have, and the same normalised by the degrees.
template <class T, class I>
std::optional<PatternForm> find_pattern_form(const SparseRef<T, I>& A, const Cpu& cpu) {
  const Index n = A.rows;
  const Index sample = std::min<Index>(n, 64);
  const auto ones = [](Index) { return 1.0; };
  auto found =
      fit_pattern_form(A, sample, ones, cpu) ? fit_pattern_form(A, n, ones, cpu) : std::nullopt;
  // Scaling a block costs as much as a few values in each line.
  const bool may_scale = A.offsets[n] - A.offsets[0] > 8 * n;
  for (Index on_diagonal = 0; on_diagonal < 2 && may_scale && !found; ++on_diagonal) {
    const auto by_degree = [&](Index i) {
      const Index degree = A.offsets[i + 1] - A.offsets[i] - on_diagonal;
      return 1 / std::sqrt(static_cast<double>(std::max<Index>(degree, 1)));
    };
    if (fit_pattern_form(A, sample, by_degree, cpu)) {
      std::vector<double> scaling(n);
      for (Index i = 0; i < n; ++i) {
        scaling[i] = by_degree(i);
      }
      found = fit_pattern_form(
          A, n, [&](Index i) { return scaling[i]; }, cpu);
      if (found) {
        found->scaling = std::move(scaling);
      }
    }
  }
  if (found && std::ranges::count(found->diagonal, found->diagonal[0]) == n) {
    found->shift = found->diagonal[0];
    found->diagonal = std::vector<double>();
  }
  return found;
}

}  // namespace eigenscape::detail
