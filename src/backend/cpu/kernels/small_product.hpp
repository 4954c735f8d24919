// The product of a batch, whose matrices sit in the cache and have short columns.
#pragma once

#include "backend/cpu/kernels/lanes.hpp"

namespace eigenscape::detail {
namespace {

/// Columns are padded to eight scalars, so no register holds more reals.
template <class T>
using SmallLanes =
    Lanes<Real<T>, (register_bytes / sizeof(Real<T>) < 8 ? register_bytes / sizeof(Real<T>) : 8)>;

/// Works in square tiles, one register high. Each tile below the diagonal serves for its mirror.
template <class T>
void small_product(const SmallProductJob<T>& shared) {
  const SmallProductJob<T> job = shared;
  using V = SmallLanes<T>;
  constexpr int lanes = lane_count<V>;
  constexpr int side = lanes / parts<T>;
  const char* ahead = job.ahead;
  for (Index j = 0; j < job.size; j += side) {
    const T* columns = job.a + j * job.size;
    Real<T> x[lanes];
    __builtin_memcpy(x, job.x + j, sizeof x);
    V dots[lanes]{};
    const auto add_tile = [&](Index i, bool is_mirrored) __attribute__((always_inline)) {
      const V mirrored_x = load<V>(job.x + i);
      V sums[2]{load<V>(job.y + i), {}};
      EIGENSCAPE_UNROLL for (int c = 0; c < side; ++c) {
        const V entries = load<V>(columns + c * job.size + i);
        EIGENSCAPE_UNROLL for (int part = 0; part < parts<T>; ++part) {
          const int lane = c * parts<T> + part;
          const V factor = part == 0 ? entries : times_i(entries);
          sums[lane % 2] += factor * x[lane];
          if (is_mirrored) {
            dots[lane] += factor * mirrored_x;
          }
        }
      }
      store(job.y + i, sums[0] + sums[1]);
      if (ahead < job.ahead_end) {
        __builtin_prefetch(ahead, 0, 2);
        ahead += 64;
      }
    };
    add_tile(j, false);
    for (Index i = j + side; i < job.size; i += side) {
      add_tile(i, true);
    }
    store(job.y + j, load<V>(job.y + j) + sum_each<lanes>(dots));
  }
}

}  // namespace
}  // namespace eigenscape::detail
