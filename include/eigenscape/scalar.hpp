#pragma once

#include <complex>
#include <concepts>
#include <cstdint>

namespace eigenscape {

using Index = std::int64_t;

/// The four element types that the library is compiled for.
template <class T>
concept Scalar = std::same_as<T, float> || std::same_as<T, double> ||
    std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

/// The type of the real part of T.
template <class T>
using Real = decltype(std::real(T{}));

}  // namespace eigenscape
