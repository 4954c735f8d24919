// Products and solves with a unit lower triangle. A row of the block is held in registers.
#pragma once

#include "backend/cpu/kernels/sparse.hpp"

namespace eigenscape::detail {
namespace {

/// Calls visit(entries, count, row, first column) for the part of each row in each panel.
template <class T, class Visit>
EIGENSCAPE_INLINE void for_each_panel_row(const PanelJob<T>& job, bool ascending, Visit visit) {
  for (Index turn = 0; turn < job.panels; ++turn) {
    const Index p = ascending ? turn : job.panels - 1 - turn;
    const Index first = job.first_column[p];
    const Index width = job.first_column[p + 1] - first;
    const Index height = job.first_row[p + 1] - job.first_row[p];
    const T* values = job.values + job.first_value[p];
    const std::int32_t* rows = job.rows + job.first_row[p];
    for (Index step = 1; step < height; ++step) {
      const Index i = ascending ? step : height - step;
      __builtin_prefetch(values + i * width + (ascending ? 256 : -256));
      visit(values + i * width, i < width ? i : width, Index{rows[i]}, first);
    }
  }
}

template <class T>
void lower(const PanelJob<T>& shared, bool solve) {
  with_width(shared.width, [=]<int width>(Constant<width>) {
    const PanelJob<T> job = shared;
    const double sign = solve ? -1 : 1;
    for_each_panel_row(job, solve, [&](const T* entries, Index count, Index row, Index first) {
      Row<T, width> sums[4]{};
      Index j = 0;
      for (; j + 4 <= count; j += 4) {
        EIGENSCAPE_UNROLL for (int u = 0; u < 4; ++u) {
          sums[u] += times_entry(entries + j + u, false, load_row<width>(job.x, first + j + u));
        }
      }
      for (; j < count; ++j) {
        sums[0] += times_entry(entries + j, false, load_row<width>(job.x, first + j));
      }
      const auto sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
      store_row<width>(job.x, row, load_row<width>(job.x, row) + sign * sum);
    });
  });
}

template <class T>
void lower_adjoint(const PanelJob<T>& shared, bool solve) {
  with_width(shared.width, [=]<int width>(Constant<width>) {
    const PanelJob<T> job = shared;
    const double sign = solve ? -1 : 1;
    for_each_panel_row(job, !solve, [&](const T* entries, Index count, Index row, Index first) {
      const auto source = sign * load_row<width>(job.x, row);
      _Pragma("GCC unroll 4") for (Index j = 0; j < count; ++j) {
        const auto term = times_entry(entries + j, true, source);
        store_row<width>(job.x, first + j, load_row<width>(job.x, first + j) + term);
      }
    });
  });
}

}  // namespace
}  // namespace eigenscape::detail
