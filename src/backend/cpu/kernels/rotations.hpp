#pragma once

#include "backend/cpu/kernels/lanes.hpp"

namespace eigenscape::detail {
namespace {

/// A column is carried from each rotation to the next in registers.
inline void rotate_columns(const RotationJob& job, double* panel) {
  constexpr int lanes = register_bytes / sizeof(double);
  constexpr int height = 4;
  using V = Lanes<double, lanes>;
  for (Index top = 0; top < job.rows; top += Index{height} * lanes) {
    const Rotation* rotation = job.rotations;
    for (const Chase* chase = job.chases; chase < job.chases + job.chase_count; ++chase) {
      double* column = panel + top + chase->last * rotation_panel;
      V carried[height];
      __builtin_memcpy(carried, column, sizeof carried);
      for (Index j = chase->last; j > chase->first; --j, ++rotation, column -= rotation_panel) {
        const auto [cosine, sine] = *rotation;
        EIGENSCAPE_UNROLL for (Index r = 0; r < height; ++r) {
          const V before = load<V>(column - rotation_panel + r * lanes);
          store(column + r * lanes, cosine * carried[r] + sine * before);
          carried[r] = cosine * before - sine * carried[r];
        }
      }
      __builtin_memcpy(column, carried, sizeof carried);
    }
  }
}

}  // namespace
}  // namespace eigenscape::detail
