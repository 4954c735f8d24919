// A message in a known code, which has crossed an unknown channel.
#pragma once

#include <span>

#include "eigenscape/fit.hpp"

namespace eigenscape {

template <Scalar T>
struct Deconvolution {
  std::vector<T> kernel;  ///< Of unit norm, with its largest entry positive.
  std::vector<T> message;
};

/// The h of `taps` entries and the m for which y is the circular convolution of h with code · m
/// (Ahmed, Recht and Romberg 2014). T is double, or its complex form. The error bar is on h mᵀ, and
/// the surrogate of the `FitOptions` does not apply.
/// @throws InvalidArgument unless all is finite, y has an entry for each row of the code, the
/// code's columns are independent, and there are at least as many samples as unknowns.
template <Scalar T>
[[nodiscard]] Fit<T, Deconvolution<T>> blind_deconvolution(std::span<const T> y,
                                                           std::type_identity_t<MatrixRef<T>> code,
                                                           Index taps,
                                                           const FitOptions& options = {});

}  // namespace eigenscape
