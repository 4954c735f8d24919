// Chooses the transforms for singular values.
#pragma once

#include "driver/strategy.hpp"
#include "transforms/augmented_system.hpp"
#include "transforms/singular.hpp"

namespace eigenscape::detail {

/// `formed` is the Gram matrix, or null. It is tried first.
template <Scalar T>
SingularSolution<T> largest_triplets(const TallForm<T>& tall, MapPointer<T> formed,
                                     Strategy<T> strategy);

/// Starts on the Gram operator. Where that is slow or too coarse, it turns to all values if the
/// matrix is small, and otherwise to factors of the augmented system, which never square A.
template <Scalar T>
SingularSolution<T> smallest_triplets(const TallForm<T>& tall, AugmentedSystem<T>& system,
                                      const Strategy<T>& strategy);

}  // namespace eigenscape::detail
