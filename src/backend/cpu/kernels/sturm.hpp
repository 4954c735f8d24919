// Counts of a tridiagonal matrix's eigenvalues, at several shifts side by side.
#pragma once

#include "backend/cpu/kernels/lanes.hpp"

namespace eigenscape::detail {
namespace {

/// A zero pivot makes the next one infinite, which IEEE arithmetic counts rightly (Kahan 1966).
inline void count_above(const SturmJob& job, const double* shifts, double* counts) {
  constexpr int lanes = register_bytes / sizeof(double);
  constexpr int registers = sturm_lanes / lanes;
  using V = Lanes<double, lanes>;
  V carried[registers]{};
  V found[registers]{};
  for (Index i = 0; i < job.size; ++i) {
    EIGENSCAPE_UNROLL for (Index r = 0; r < registers; ++r) {
      const V pivot = (load<V>(shifts + r * lanes) - job.diagonal[i]) - carried[r];
      found[r] += pivot < 0 ? V{} + 1 : V{};
      carried[r] = job.squared_couplings[i] / pivot;
    }
  }
  __builtin_memcpy(counts, found, sizeof found);
}

}  // namespace
}  // namespace eigenscape::detail
