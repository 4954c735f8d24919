// Products and solves with a unit lower triangle. A few rows of the block are held in registers.
#pragma once

#include "backend/cpu/kernels/sparse.hpp"

namespace eigenscape::detail {
namespace {

template <class T, int width, bool is_adjoint>
struct PanelSweep {
  /// As many as leave half the registers free, and hide the latency of a sum.
  static constexpr int fit = register_count / 2 / Row<T, width>::count;
  static constexpr int tile = fit >= 4 ? 4 : fit >= 2 ? 2 : 1;

  T* x;
  double sign;
  bool ascends;

  /// The entries of `height` rows of L in `count` columns from `first` on.
  template <int height>
  EIGENSCAPE_INLINE void pass(const T* const* entries, const Index* rows, Index first,
                              Index count) const {
    const T* ahead = entries[0] + (ascends ? 512 : -1024) / parts<T>;
    Row<T, width> held[height]{};
    if constexpr (is_adjoint) {
      EIGENSCAPE_UNROLL for (int r = 0; r < height; ++r) {
        held[r] = sign * load_row<width>(x, rows[r]);
      }
    }
    for (Index j = 0; j < count; ++j) {
      __builtin_prefetch(ahead + height * j);
      auto own = load_row<width>(x, first + j);
      EIGENSCAPE_UNROLL for (int r = 0; r < height; ++r) {
        if constexpr (is_adjoint) {
          own += times_entry(entries[r] + j, true, held[r]);
        } else {
          held[r] += times_entry(entries[r] + j, false, own);
        }
      }
      if constexpr (is_adjoint) {
        store_row<width>(x, first + j, own);
      }
    }
    if constexpr (!is_adjoint) {
      EIGENSCAPE_UNROLL for (int r = 0; r < height; ++r) {
        store_row<width>(x, rows[r], load_row<width>(x, rows[r]) + sign * held[r]);
      }
    }
  }

  /// Calls visit(i, Constant<height>) for tiles that cover so many rows, in the sweep's direction.
  template <class Visit>
  EIGENSCAPE_INLINE void for_each_tile(Index count, Visit visit) const {
    const Index tiles = count / tile;
    const Index steps = tiles + count % tile;
    for (Index step = 0; step < steps; ++step) {
      if (const Index at = ascends ? step : steps - 1 - step; at < tiles) {
        visit(at * tile, Constant<tile>{});
      } else {
        visit(at + tiles * (tile - 1), Constant<1>{});
      }
    }
  }

  EIGENSCAPE_INLINE void rectangle(const Panel<T>& panel, const T* values,
                                   const std::int32_t* names) const {
    for_each_tile(panel.below, [&]<int height>(Index i, Constant<height>) {
      const T* entries[height];
      Index rows[height];
      EIGENSCAPE_UNROLL for (int r = 0; r < height; ++r) {
        entries[r] = values + (i + r) * panel.width;
        rows[r] = names[i + r];
      }
      pass<height>(entries, rows, panel.first, panel.width);
    });
  }

  EIGENSCAPE_INLINE void triangle(const Panel<T>& panel) const {
    for_each_tile(panel.width, [&]<int height>(Index i, Constant<height>) {
      const T* entries[height];
      Index rows[height];
      EIGENSCAPE_UNROLL for (int r = 0; r < height; ++r) {
        entries[r] = panel.values + (i + r) * (i + r - 1) / 2;
        rows[r] = panel.first + i + r;
      }
      if (ascends) {
        pass<height>(entries, rows, panel.first, i);
      }
      for (int step = 1; step < height; ++step) {
        const int r = ascends ? step : height - step;
        const T* corner = entries[r] + i;
        pass<1>(&corner, rows + r, panel.first + i, r);
      }
      if (!ascends) {
        pass<height>(entries, rows, panel.first, i);
      }
    });
  }

  EIGENSCAPE_INLINE void run(const Panel<T>& panel, const std::int32_t* names) const {
    const Index carriers = panel.is_mixing ? panel.width : 0;
    const Index own = panel.width - carriers;
    for (Index j = 0; j < carriers; ++j) {
      store_row<width>(x, panel.first + j,
                       is_adjoint ? Row<T, width>{} : load_row<width>(x, names[j]));
    }
    for (int turn = 0; turn < 2; ++turn) {
      if ((turn == 0) != ascends) {
        rectangle(panel, panel.values + own * (own - 1) / 2, names + carriers);
      } else if (own > 1) {
        triangle(panel);
      }
    }
    for (Index j = 0; j < carriers && is_adjoint; ++j) {
      store_row<width>(x, names[j],
                       load_row<width>(x, names[j]) + load_row<width>(x, panel.first + j));
    }
  }
};

template <class T, bool is_adjoint>
void sweep_panels(const PanelJob<T>& shared, bool solve) {
  with_width(shared.width, [=]<int width>(Constant<width>) {
    const PanelJob<T> job = shared;
    const PanelSweep<T, width, is_adjoint> sweep{job.x, solve ? -1.0 : 1.0, solve != is_adjoint};
    for (Index turn = 0; turn < job.count; ++turn) {
      const Panel<T> panel = job.panels[sweep.ascends ? turn : job.count - 1 - turn];
      sweep.run(panel, job.rows + panel.first_row);
    }
  });
}

}  // namespace
}  // namespace eigenscape::detail
