#pragma once

#include "operators/linear_map.hpp"

namespace eigenscape::detail {

/// x ↦ F(d₁ ⊙ x), F(d₂ ⊙ x), …, one plane after another, for the caller's unitary F.
template <Scalar T>
struct MaskedTransform {
  MatrixRef<T> masks;  ///< Contiguous columns, with a row for each unknown.
  Index plane_size = masks.rows;
  std::span<const Index> places = {};  ///< Of each unknown in a plane. Empty if they fill it.
  /// Applies F or Fᴴ to one plane, in place. Several threads call it at once, and it may throw.
  std::function<void(T* plane, bool adjoint)> transform = {};
};

/// Views the arrays. T is complex.
template <Scalar T>
MapPointer<T> masked_transform_map(MaskedTransform<T> parts);

}  // namespace eigenscape::detail
