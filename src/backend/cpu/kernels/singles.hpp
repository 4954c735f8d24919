// Sparse kernels for long lines in single precision, where widening each term would cost the most.
#pragma once

#include "backend/cpu/kernels/sparse.hpp"

namespace eigenscape::detail {
namespace {

using SingleJob = SparseJob<float, std::int32_t>;

/// A row of the block, in as many registers as it takes.
template <int width>
struct SingleRow {
  static constexpr int lanes = width * 4 < register_bytes ? width : register_bytes / 4;
  using V = Lanes<float, lanes>;
  V at[width / lanes];

  EIGENSCAPE_INLINE void add(float factor, const float* row) {
    EIGENSCAPE_UNROLL for (Index r = 0; r < width / lanes; ++r) {
      at[r] += factor * load<V>(row + r * lanes);
    }
  }
};

template <int width>
void gather_singles_of(const SingleJob job, float* y, double alpha) {
  constexpr Index terms_in_a_sum = 2 * longest_run;
  for (Index i = job.first; i < job.last; ++i) {
    double total[width]{};
    for (Index p = job.offsets[i], end = job.offsets[i + 1]; p < end;) {
      SingleRow<width> sums[2]{};
      const Index stop = p + terms_in_a_sum < end ? p + terms_in_a_sum : end;
      for (; p + 2 <= stop; p += 2) {
        __builtin_prefetch(job.values + p + entries_streamed);
        __builtin_prefetch(job.indices + p + entries_streamed);
        sums[0].add(job.values[p], job.x + Index{job.indices[p]} * width);
        sums[1].add(job.values[p + 1], job.x + Index{job.indices[p + 1]} * width);
      }
      if (p < stop) {
        sums[0].add(job.values[p], job.x + Index{job.indices[p]} * width);
        ++p;
      }
      constexpr int lanes = SingleRow<width>::lanes;
      EIGENSCAPE_UNROLL for (Index r = 0; r < width / lanes; ++r) {
        using Sums = Lanes<double, lanes>;
        store(total + r * lanes,
              load<Sums>(total + r * lanes) + convert<Sums>(sums[0].at[r] + sums[1].at[r]));
      }
    }
    for (Index j = 0; j < width; ++j) {
      y[(i - job.first) * width + j] = static_cast<float>(alpha * total[j]);
    }
  }
}

template <int width>
void scatter_singles_of(const SingleJob job, float* y) {
  constexpr Index ahead = 16;
  constexpr int lanes = SingleRow<width>::lanes;
  using V = typename SingleRow<width>::V;
  const Index last_entry = job.offsets[job.last] - 1;
  for (Index i = job.first; i < job.last; ++i) {
    const auto row = load<SingleRow<width>>(job.x + i * width);
    for (Index p = job.offsets[i], end = job.offsets[i + 1]; p < end; ++p) {
      __builtin_prefetch(y + Index{job.indices[p + ahead < last_entry ? p + ahead : p]} * width, 1);
      float* target = y + Index{job.indices[p]} * width;
      const float value = job.values[p];
      EIGENSCAPE_UNROLL for (Index r = 0; r < width / lanes; ++r) {
        store(target + r * lanes, load<V>(target + r * lanes) + value * row.at[r]);
      }
    }
  }
}

inline void gather_singles(const SingleJob& job, float* y, double alpha) {
  job.width == 8 ? gather_singles_of<8>(job, y, alpha) : gather_singles_of<16>(job, y, alpha);
}

inline void scatter_singles(const SingleJob& job, float* y) {
  job.width == 8 ? scatter_singles_of<8>(job, y) : scatter_singles_of<16>(job, y);
}

}  // namespace
}  // namespace eigenscape::detail
