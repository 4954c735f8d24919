#include "models/synchronisation/assignment.hpp"

#include <algorithm>

#include "core/scalars.hpp"

namespace eigenscape::detail {

/// Each row in turn joins along a shortest augmenting path (Jonker and Volgenant 1987). The prices
/// keep every placed row at a column that is best for it.
std::vector<Index> best_assignment(const Matrix<double>& gains) {
  const Index k = gains.rows();
  std::vector<Index> column_of(k, -1);
  std::vector<Index> owner(k, -1);
  std::vector<double> prices(k);
  std::vector<double> losses;
  std::vector<Index> via;
  std::vector<bool> is_settled;
  for (Index newcomer = 0; newcomer < k; ++newcomer) {
    losses.assign(k, infinity);
    via.assign(k, newcomer);
    is_settled.assign(k, false);
    Index column = -1;
    double level = 0;
    for (Index row = newcomer; row >= 0; row = owner[column]) {
      const double held = column < 0 ? 0 : level + gains(row, column) - prices[column];
      column = -1;
      for (Index c = 0; c < k; ++c) {
        if (is_settled[c]) {
          continue;
        }
        if (const double loss = held - gains(row, c) + prices[c]; loss < losses[c]) {
          losses[c] = loss;
          via[c] = row;
        }
        column = column < 0 || losses[c] < losses[column] ? c : column;
      }
      is_settled[column] = true;
      level = losses[column];
    }
    for (Index c = 0; c < k; ++c) {
      prices[c] += is_settled[c] ? level - losses[c] : 0;
    }
    while (column >= 0) {
      owner[column] = via[column];
      std::swap(column, column_of[owner[column]]);
    }
  }
  return column_of;
}

/// The next best differs by one cycle of rows that take each other's columns: the shortest, which
/// Floyd and Warshall's method finds.
double assignment_margin(const Matrix<double>& gains, const std::vector<Index>& best) {
  const Index k = gains.rows();
  Matrix<double> losses(k, k);
  for (Index b = 0; b < k; ++b) {
    for (Index a = 0; a < k; ++a) {
      losses(a, b) = a == b ? infinity : gains(a, best[a]) - gains(a, best[b]);
    }
  }
  double margin = infinity;
  for (Index through = 0; through < k; ++through) {
    margin = std::min(margin, losses(through, through));
    for (Index b = through + 1; b < k; ++b) {
      for (Index a = through + 1; a < k; ++a) {
        losses(a, b) = std::min(losses(a, b), losses(a, through) + losses(through, b));
      }
    }
  }
  return std::max(margin, 0.0);
}

}  // namespace eigenscape::detail
