// A quick sign that a sparse matrix has repeated eigenvalues.
#pragma once

#include <algorithm>
#include <vector>

#include "core/scalars.hpp"
#include "eigenscape/sparse.hpp"

namespace eigenscape::detail {

/// Whether two of the heaviest rows look alike, and their neighbours too. Values repeat through
/// a symmetry or through equal parts, and either carries that row to another. The matrix is SAS
/// for a diagonal S. Values or a scaling that are empty are ones.
template <class T, class I>
bool has_twin_rows(const SparseRef<T, I>& A, std::span<const double> scaling) {
  // Values that differ by less pass for equal. In a regular matrix, a few rows tell enough.
  constexpr double alike = 1e-7;
  constexpr std::size_t most_compared = 32;
  constexpr Index most_entries = 32;  // A longer row is told apart by its own weight.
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
  std::vector<Index> rows;
  for (Index i = 0; i < A.rows && rows.size() < most_compared; ++i) {
    if (weights[i] >= (1 - alike) * heaviest) {
      rows.push_back(i);
    }
  }
  if (rows.size() < 2) {
    return false;
  }

  // Roots keep small whole numbers from giving equal sums by chance.
  const auto sum_of_roots = [&](Index i, auto of_neighbour) {
    double sum = 0;
    for (Index p = A.offsets[i]; p < A.offsets[i + 1]; ++p) {
      sum += std::sqrt(of_neighbour(A.indices[p]));
    }
    return sum;
  };
  const auto weight = [&](Index j) { return weights[j]; };
  const auto with_neighbours = [&](Index j) {
    return A.offsets[j + 1] - A.offsets[j] > most_entries ? weights[j] : sum_of_roots(j, weight);
  };
  std::vector<double> surroundings(rows.size());
  std::ranges::transform(rows, surroundings.begin(),
                         [&](Index i) { return sum_of_roots(i, with_neighbours); });
  for (std::size_t a = 0; a < rows.size(); ++a) {
    const auto neighbours =
        A.indices.subspan(A.offsets[rows[a]], A.offsets[rows[a] + 1] - A.offsets[rows[a]]);
    for (std::size_t b = 0; b < a; ++b) {
      // An entry between two rows splits their values.
      if (std::abs(surroundings[a] - surroundings[b]) <= alike * surroundings[a] &&
          std::ranges::find(neighbours, rows[b]) == neighbours.end()) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace eigenscape::detail
