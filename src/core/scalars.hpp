#pragma once

#include <functional>
#include <limits>
#include <type_traits>

#include "eigenscape/scalar.hpp"

namespace eigenscape::detail {

template <class T>
inline constexpr bool is_complex = !std::is_floating_point_v<T>;

/// The double-precision form of T, for long sums and small matrices.
template <class T>
using Wide = std::conditional_t<is_complex<T>, std::complex<double>, double>;

template <class T>
inline constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();

inline constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
T conjugate(T value) {
  if constexpr (is_complex<T>) {
    return std::conj(value);
  } else {
    return value;
  }
}

template <class T>
bool is_finite(T value) {
  return std::isfinite(std::real(value)) && std::isfinite(std::imag(value));
}

template <class W>
using EntryVisitor = std::function<void(Index row, Index col, W value)>;

}  // namespace eigenscape::detail

#define EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE) \
  INSTANTIATE(float)                            \
  INSTANTIATE(double)                           \
  INSTANTIATE(std::complex<float>)              \
  INSTANTIATE(std::complex<double>)
