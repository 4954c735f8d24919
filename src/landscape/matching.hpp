// Which critical point is near a given point, and how near.
#pragma once

#include "geometry/brockett.hpp"
#include "landscape/spectrum.hpp"

namespace eigenscape::detail {

template <Scalar T>
Tall<T> gather_columns(const Space<T>& space, ConstBlock<T> X, const std::vector<Index>& chosen);

/// The Ω that makes ‖A − diag(λ_Ω)‖ least. A column that lies below the known pairs gets no index.
template <Scalar T>
std::vector<std::optional<Index>> nearest_indices(const Space<T>& space,
                                                  const Spectrum<T>& spectrum,
                                                  const Point<T>& point);

/// From X to the nearest of the critical points with the eigenvalues λ_Ω. Nothing if one of those
/// may have eigenvectors that are not known.
template <Scalar T>
std::optional<double> distance_to_critical(const Stiefel<T>& manifold, const Spectrum<T>& spectrum,
                                           ConstBlock<T> X, const std::vector<Index>& indices);

}  // namespace eigenscape::detail
