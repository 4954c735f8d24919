// The update of a factorisation, from packed copies of its two factors (Goto and van de Geijn
// 2008). A complex product is a real one of twice the depth, in which X stands beside iX.
#pragma once

#include "backend/cpu/kernels/lanes.hpp"

namespace eigenscape::detail {
namespace {

template <class T>
struct OuterTile {
  static constexpr int lanes = register_bytes / sizeof(double);
  /// The sums take three quarters of the registers.
  static constexpr int vectors = 3;
  static constexpr int cols = register_count / 4;
  static constexpr int length = vectors * lanes;
  static constexpr int rows = length / parts<T>;
  using V = Lanes<double, lanes>;

  /// The rows from i on, filled up with zeros.
  EIGENSCAPE_INLINE static void pack_left(const OuterJob<T>& job, Index i, double* to) {
    const Index count = (job.last_row - i) * parts<T>;
    for (Index k = 0; k < job.depth; ++k, to += length * parts<T>) {
      const double* from = reals(job.x.data + i + k * job.x.stride);
      if (count >= length) {
        __builtin_memcpy(to, from, length * sizeof(double));
      } else {
        EIGENSCAPE_UNROLL for (int v = 0; v < length; v += lanes) { store(to + v, V{}); }
        for (Index p = 0; p < count; ++p) {
          to[p] = from[p];
        }
      }
      if constexpr (is_complex<T>) {
        EIGENSCAPE_UNROLL for (int v = 0; v < length; v += lanes) {
          store(to + length + v, -times_i(load<V>(to + v)));
        }
      }
    }
  }

  EIGENSCAPE_INLINE static void pack_right(const OuterJob<T>& job, Index j, Index count,
                                           double* to) {
    for (Index k = 0; k < job.depth; ++k, to += cols * parts<T>) {
      const double* from = reals(job.y.data + j + k * job.y.stride);
      EIGENSCAPE_UNROLL for (int c = 0; c < cols * parts<T>; ++c) {
        to[c / parts<T> + c % parts<T> * cols] = c < count * parts<T> ? from[c] : 0;
      }
    }
  }

  /// The terms are summed apart from C, which is then rounded only once.
  EIGENSCAPE_INLINE static void subtract(const OuterJob<T>& job, Index i, Index j, Index count,
                                         const double* left, const double* right) {
    const bool is_whole =
        count == cols && i + rows <= job.last_row && (!job.is_lower || i + 1 >= j + cols);
    EIGENSCAPE_UNROLL for (int c = 0; c < cols && is_whole; ++c) {
      for (int v = 0; v < length + 7; v += 8) {
        __builtin_prefetch(reals(job.columns[j + c] + i) + v);
      }
    }
    V sums[cols][vectors]{};
    _Pragma("GCC unroll 2") for (Index k = 0; k < job.depth * parts<T>; ++k) {
      EIGENSCAPE_UNROLL for (int c = 0; c < cols; ++c) {
        EIGENSCAPE_UNROLL for (int v = 0; v < vectors; ++v) {
          sums[c][v] += load<V>(left + k * length + v * lanes) * right[k * cols + c];
        }
      }
    }
    double ragged[cols][length];
    EIGENSCAPE_UNROLL for (int c = 0; c < cols; ++c) {
      EIGENSCAPE_UNROLL for (int v = 0; v < vectors; ++v) {
        if (is_whole) {
          double* place = reals(job.columns[j + c] + i) + v * lanes;
          store(place, load<V>(place) - sums[c][v]);
        } else {
          store(ragged[c] + v * lanes, sums[c][v]);
        }
      }
    }
    const Index end = (i + rows < job.last_row ? i + rows : job.last_row) * parts<T>;
    for (Index c = 0; c < count && !is_whole; ++c) {
      double* column = reals(job.columns[j + c]);
      for (Index p = (job.is_lower && j + c > i ? j + c : i) * parts<T>; p < end; ++p) {
        column[p] -= ragged[c][p - i * parts<T>];
      }
    }
  }
};

template <class T>
void subtract_outer(const OuterJob<T>& shared) {
  using Tile = OuterTile<T>;
  const OuterJob<T> job = shared;
  const Index per_row = job.depth * parts<T> * parts<T>;
  constexpr Index height = outer_height / (parts<T> * parts<T>);
  alignas(64) double left[outer_height * deepest_outer];
  alignas(64) double right[Tile::cols * deepest_outer * parts<T>];
  for (Index top = job.first_row; top < job.last_row; top += height) {
    const Index bottom = top + height < job.last_row ? top + height : job.last_row;
    for (Index i = top; i < bottom; i += Tile::rows) {
      Tile::pack_left(job, i, left + (i - top) * per_row);
    }
    const Index end = job.is_lower ? bottom : job.cols;
    for (Index j = 0; j < end; j += Tile::cols) {
      const Index count = j + Tile::cols < end ? Tile::cols : end - j;
      Tile::pack_right(job, j, count, right);
      const Index skipped = job.is_lower && j > top ? (j - top) / Tile::rows * Tile::rows : 0;
      for (Index i = top + skipped; i < bottom; i += Tile::rows) {
        Tile::subtract(job, i, j, count, left + (i - top) * per_row, right);
      }
    }
  }
}

}  // namespace
}  // namespace eigenscape::detail
