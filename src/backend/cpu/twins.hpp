// A quick sign that a sparse matrix has repeated eigenvalues.
#pragma once

#include <algorithm>
#include <vector>

#include "core/scalars.hpp"
#include "eigenscape/sparse.hpp"

namespace eigenscape::detail {

/// Whether several of the heaviest rows look alike, and their neighbours too. Values repeat through
/// a symmetry or through equal parts, and either carries that row to another. The matrix is SAS
/// for a diagonal S. Values or a scaling that are empty are ones.
template <class T, class I>
bool has_twin_rows(const SparseRef<T, I>& A, std::span<const double> scaling) {
  // Sums in another order differ by rounding. In a regular matrix, a few rows tell enough.
  constexpr double alike = 1e-6;
  constexpr std::size_t most_compared = 32;
  std::vector<double> weights(A.rows);
  const bool is_pattern = A.values.empty() && scaling.empty();
  const auto square = [&](Index i) { return scaling.empty() ? 1 : scaling[i] * scaling[i]; };
  for (Index i = 0; i < A.rows; ++i) {
    double sum = is_pattern ? static_cast<double>(A.offsets[i + 1] - A.offsets[i]) : 0;
    for (Index p = A.offsets[i]; !is_pattern && p < A.offsets[i + 1]; ++p) {
      sum += square(A.indices[p]) * (A.values.empty() ? 1 : std::norm(Wide<T>(A.values[p])));
    }
    weights[i] = square(i) * sum;
  }
  const double heaviest = std::ranges::max(weights);
  std::vector<double> surroundings;
  for (Index i = 0; i < A.rows && surroundings.size() < most_compared; ++i) {
    if (weights[i] >= (1 - alike) * heaviest) {
      double& sum = surroundings.emplace_back();
      for (Index p = A.offsets[i]; p < A.offsets[i + 1]; ++p) {
        sum += weights[A.indices[p]];
      }
    }
  }
  std::ranges::sort(surroundings);
  return std::ranges::adjacent_find(surroundings, [](double a, double b) {
           return a >= (1 - alike) * b;
         }) != surroundings.end();
}

}  // namespace eigenscape::detail
