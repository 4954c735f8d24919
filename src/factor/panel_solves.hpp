// What the solves of both kinds of factors share.
#pragma once

#include <algorithm>

#include "backend/cpu/kernel_table.hpp"
#include "eigenscape/matrix.hpp"
#include "factor/elimination.hpp"

namespace eigenscape::detail {

template <class W>
PanelJob<W> panel_job(const Panels& panels, const W* values, View<W> X) {
  return {panels.count(),
          panels.first_column.data(),
          panels.first_row.data(),
          panels.first_value.data(),
          panels.rows.data(),
          values,
          X.cols,
          X.data};
}

/// Multiplies row i of a row-major block by factor(i).
template <class W, class Factor>
void scale_rows(View<W> X, Factor factor) {
  for (Index i = 0; i < X.rows; ++i) {
    std::for_each_n(&X(i, 0), X.cols, [by = factor(i)](W& entry) { entry *= by; });
  }
}

inline double cost_of_solve(Index entries, Index rows) {
  return 4 * static_cast<double>(entries) + 40 * static_cast<double>(rows);
}

}  // namespace eigenscape::detail
