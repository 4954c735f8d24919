#pragma once

#include "eigenscape/optics.hpp"

namespace eigenscape::detail {

/// `fourier_transform` along the first `axes`, for any lengths. A prime factor p costs about p
/// operations for each entry.
template <Scalar T>
PlaneTransform<T> transform_along(std::span<const Index> shape, Index axes);

}  // namespace eigenscape::detail
