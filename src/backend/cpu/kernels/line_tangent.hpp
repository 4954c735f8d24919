// Products with the Jacobian of a completion, whose entry (i, j) changes by Δᵢ·Fⱼ + Fᵢ·Δⱼ.
#pragma once

#include "backend/cpu/kernels/line_fit.hpp"

namespace eigenscape::detail {
namespace {

inline void tangent_lines(const LineTangentJob& job) {
  const Index last_ahead = job.offsets[job.last] - 1;
  for (Index line = job.first; line < job.last; ++line) {
    const Index own = line * job.stride;
    for (Index p = job.offsets[line]; p < job.offsets[line + 1]; ++p) {
      const Index other = job.indices[p] * job.stride;
      const Index ahead = p + factors_prefetched < last_ahead ? p + factors_prefetched : last_ahead;
      __builtin_prefetch(job.factors + job.indices[ahead] * job.stride);
      double weight = 0;
      if (job.steps != nullptr) {
        __builtin_prefetch(job.steps + job.indices[ahead] * job.stride);
        FitVector terms{};
        for (Index s = 0; s < job.width; s += fit_lanes) {
          terms += load<FitVector>(job.steps + own + s) * load<FitVector>(job.factors + other + s) +
                   load<FitVector>(job.factors + own + s) * load<FitVector>(job.steps + other + s);
        }
        weight = sum_lanes(terms);
      } else {
        weight = job.weights[p];
      }
      if (job.images != nullptr) {
        job.images[p] = weight;
        continue;
      }
      for (Index s = 0; s < job.width; s += fit_lanes) {
        store(job.sums + own + s, load<FitVector>(job.sums + own + s) +
                                      weight * load<FitVector>(job.factors + other + s));
      }
    }
  }
}

}  // namespace
}  // namespace eigenscape::detail
