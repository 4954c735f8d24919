// The test of definiteness in a batch's proof.
#pragma once

#include "backend/cpu/kernels/small_product.hpp"

namespace eigenscape::detail {
namespace {

/// Left-looking Cholesky, a panel of four columns at a time. What it leaves above the diagonal
/// reaches no entry below.
template <class T>
struct SmallCholesky {
  using R = Real<T>;
  using V = SmallLanes<T>;
  static constexpr Index side = lane_count<V> / parts<T>;

  CholeskyJob<T> job;

  [[nodiscard]] EIGENSCAPE_INLINE T* column(Index j) const { return job.matrix + j * job.stride; }

  /// x times the conjugate of an entry.
  EIGENSCAPE_INLINE static V times(V x, const T* entry) {
    if constexpr (is_complex<T>) {
      return x * reals(entry)[0] - times_i(x) * reals(entry)[1];
    } else {
      return x * *entry;
    }
  }

  /// Updates `height` registers of the panel, from this row on.
  template <int height>
  EIGENSCAPE_INLINE void update(Index first, Index row) const {
    V tile[cholesky_panel][height];
    const auto for_tile = [&](auto visit) __attribute__((always_inline)) {
      EIGENSCAPE_UNROLL for (Index j = 0; j < cholesky_panel; ++j) {
        EIGENSCAPE_UNROLL for (Index h = 0; h < height; ++h) { visit(j, h, row + h * side); }
      }
    };
    for_tile([&](Index j, Index h, Index i) { tile[j][h] = load<V>(column(first + j) + i); });
    for (const T* x = column(-job.added); x != column(0); x += job.stride) {
      for_tile(
          [&](Index j, Index h, Index i) { tile[j][h] += times(load<V>(x + i), x + first + j); });
    }
    for (const T* x = column(0); x != column(first); x += job.stride) {
      for_tile(
          [&](Index j, Index h, Index i) { tile[j][h] -= times(load<V>(x + i), x + first + j); });
    }
    for_tile([&](Index j, Index h, Index i) { store(column(first + j) + i, tile[j][h]); });
  }

  [[nodiscard]] EIGENSCAPE_INLINE bool finish_panel(Index first, Index top) const {
    EIGENSCAPE_UNROLL for (Index j = first; j < first + cholesky_panel; ++j) {
      T* own = column(j);
      const R pivot = reals(own + j)[0];
      if (!(pivot > 0)) {
        return false;
      }
      const auto factor = static_cast<R>(1 / __builtin_sqrt(pivot));
      for (Index i = top; i < job.stride; i += side) {
        store(own + i, load<V>(own + i) * factor);
      }
      for (Index later = j + 1; later < first + cholesky_panel; ++later) {
        const T entry = own[later];
        for (Index i = top; i < job.stride; i += side) {
          store(column(later) + i, load<V>(column(later) + i) - times(load<V>(own + i), &entry));
        }
      }
    }
    return true;
  }
};

template <class T>
bool small_cholesky(const CholeskyJob<T>& job) {
  const SmallCholesky<T> factors{job};
  constexpr Index side = SmallCholesky<T>::side;
  for (Index first = 0; first < job.size; first += cholesky_panel) {
    const Index top = first / side * side;
    Index row = top;
    for (; row + 2 * side <= job.stride; row += 2 * side) {
      factors.template update<2>(first, row);
    }
    if (row < job.stride) {
      factors.template update<1>(first, row);
    }
    if (!factors.finish_panel(first, top)) {
      return false;
    }
  }
  return true;
}

}  // namespace
}  // namespace eigenscape::detail
