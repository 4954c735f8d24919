// The small symmetric system of one line of a completion.
#pragma once

#include <cmath>

#include "eigenscape/scalar.hpp"

namespace eigenscape::detail {

/// Replaces the lower triangle of a row-major G = LLᵀ by L⁻¹. An unknown that depends on those
/// before it gets a row of zeros.
inline void invert_cholesky_factor(double* G, Index k) {
  constexpr double dependent = 1e-12;
  for (Index i = 0; i < k; ++i) {
    double* row = G + i * k;
    double pivot = row[i];
    // Row i of L is that of G times the inverse so far. Downwards, so that it can be done in place.
    for (Index j = i - 1; j >= 0; --j) {
      double sum = 0;
      for (Index s = 0; s <= j; ++s) {
        sum += G[j * k + s] * row[s];
      }
      row[j] = sum;
      pivot -= sum * sum;
    }
    const double inverse = pivot > dependent * row[i] ? 1 / std::sqrt(pivot) : 0;
    for (Index s = 0; s < i; ++s) {
      double sum = 0;
      for (Index j = s; j < i; ++j) {
        sum += row[j] * G[j * k + s];
      }
      row[s] = -inverse * sum;
    }
    row[i] = inverse;
  }
}

/// y ← Wx, or Wᵀx, for such a lower triangle W.
inline void times_triangle(const double* W, Index k, bool is_transposed, const double* x,
                           double* y) {
  for (Index i = 0; i < k; ++i) {
    double sum = 0;
    for (Index j = is_transposed ? i : 0; j < (is_transposed ? k : i + 1); ++j) {
      sum += W[is_transposed ? j * k + i : i * k + j] * x[j];
    }
    y[i] = sum;
  }
}

}  // namespace eigenscape::detail
