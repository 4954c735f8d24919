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

namespace detail {
/// GCC and Clang spell a bare `decltype` differently in symbols, so they could not link together.
template <class T>
struct RealPart {
  using type = decltype(std::real(T{}));
};
}  // namespace detail

/// The type of the real part of T.
template <class T>
using Real = typename detail::RealPart<T>::type;

}  // namespace eigenscape
