// XᵀX for a panel of rows, at the speed of the multipliers.
#pragma once

#include "backend/cpu/kernels/lanes.hpp"

namespace eigenscape::detail {
namespace {

inline constexpr int registers_in_a_strip = 3;

template <class R>
inline constexpr int covariance_strip = register_bytes / int{sizeof(R)} * registers_in_a_strip;

/// The tile's sums take three quarters of the registers.
template <class R>
inline constexpr int covariance_height = register_bytes == 16 ? 3 : register_count / 4;

template <class R>
void add_covariance_tile(const R* a, const R* b, Index rows, double* sums) {
  constexpr int strip = covariance_strip<R>;
  constexpr int lanes = register_bytes / sizeof(R);
  using V = Lanes<R, lanes>;
  V tile[covariance_height<R>][registers_in_a_strip]{};
  for (Index p = 0, line = 0; p < rows * strip; p += strip, line += 8) {
    // One cache line of the sums for each row, until all are near.
    __builtin_prefetch(sums + (line < covariance_height<R> * strip ? line : 0), 1);
    EIGENSCAPE_UNROLL for (int i = 0; i < covariance_height<R>; ++i) {
      EIGENSCAPE_UNROLL for (Index j = 0; j < registers_in_a_strip; ++j) {
        tile[i][j] += a[p + i] * load<V>(b + p + j * lanes);
      }
    }
  }
  EIGENSCAPE_UNROLL for (Index i = 0; i < covariance_height<R>; ++i) {
    EIGENSCAPE_UNROLL for (Index j = 0; j < registers_in_a_strip; ++j) {
      using Sums = Lanes<double, lanes>;
      double* place = sums + i * strip + j * lanes;
      store(place, load<Sums>(place) + __builtin_convertvector(tile[i][j], Sums));
    }
  }
}

template <class R>
void add_covariance(const CovarianceJob<R>& job) {
  constexpr Index strip = covariance_strip<R>;
  double* sums = job.sums;
  for (Index i = 0; i < job.strips; ++i) {
    for (Index j = 0; j <= i; ++j) {
      for (Index top = 0; top < strip; top += covariance_height<R>) {
        add_covariance_tile(job.panel + i * job.rows * strip + top,
                            job.panel + j * job.rows * strip, job.rows, sums);
        sums += covariance_height<R> * strip;
      }
    }
  }
}

}  // namespace
}  // namespace eigenscape::detail
