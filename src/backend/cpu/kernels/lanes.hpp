// Vector types for the kernels. Everything has internal linkage, and uses no library code, so that
// each instruction set keeps its own copy.
#pragma once

#include <utility>

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "backend/cpu/kernel_table.hpp"

#define EIGENSCAPE_INLINE __attribute__((always_inline)) inline
#define EIGENSCAPE_UNROLL _Pragma("GCC unroll 16")

namespace eigenscape::detail {
namespace {

#if defined(__AVX512F__)
inline constexpr int register_bytes = 64;
inline constexpr int register_count = 32;
#elif defined(__AVX2__)
inline constexpr int register_bytes = 32;
inline constexpr int register_count = 16;
#elif defined(__aarch64__)
inline constexpr int register_bytes = 16;
inline constexpr int register_count = 32;
#else
inline constexpr int register_bytes = 16;
inline constexpr int register_count = 16;
#endif

template <class R, int count>
struct LanesOf {
  typedef R type __attribute__((vector_size(count * sizeof(R))));  // NOLINT(modernize-use-using)
};

template <class R>
struct LanesOf<R, 1> {
  using type = R;
};

template <class R, int count>
using Lanes = typename LanesOf<R, count>::type;

template <class V>
inline constexpr int lane_count = sizeof(V) / sizeof(V{}[0]);

/// Reals per scalar. The kernels see a complex vector as interleaved real and imaginary parts.
template <class T>
inline constexpr int parts = is_complex<T> ? 2 : 1;

template <class T>
EIGENSCAPE_INLINE auto* reals(T* scalars) {
  using R = Real<std::remove_const_t<T>>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const R, R>*>(scalars);
}

template <class V>
EIGENSCAPE_INLINE V load(const void* from) {
  V lanes;
  __builtin_memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

template <class V>
EIGENSCAPE_INLINE void store(void* to, V lanes) {
  __builtin_memcpy(to, &lanes, sizeof lanes);
}

/// Lane by lane. GCC 12 would widen a register in two halves, and then join them.
template <class To, class From>
EIGENSCAPE_INLINE To convert(From lanes) {
#ifdef __AVX512F__
  if constexpr (std::same_as<To, Lanes<double, 8>> && std::same_as<From, Lanes<float, 8>>) {
    return _mm512_maskz_cvtps_pd(0xff, lanes);
  } else if constexpr (std::same_as<To, Lanes<double, 8>> && std::same_as<From, Lanes<int, 8>>) {
    return _mm512_maskz_cvtepi32_pd(0xff, reinterpret_cast<__m256i>(lanes));
  }
#endif
#ifdef __AVX2__
  if constexpr (std::same_as<To, Lanes<double, 4>> && std::same_as<From, Lanes<float, 4>>) {
    return _mm256_cvtps_pd(lanes);
  } else if constexpr (std::same_as<To, Lanes<double, 4>> && std::same_as<From, Lanes<int, 4>>) {
    return _mm256_cvtepi32_pd(reinterpret_cast<__m128i>(lanes));
  }
#endif
  if constexpr (std::is_arithmetic_v<From>) {
    return static_cast<To>(lanes);
  } else {
    return __builtin_convertvector(lanes, To);
  }
}

template <class V, int... i>
EIGENSCAPE_INLINE V times_i(V z, std::integer_sequence<int, i...> /*lanes*/) {
  return __builtin_shufflevector(z, z, (i ^ 1)...) * V{(i % 2 == 0 ? -1 : 1)...};
}

/// Multiplies interleaved complex numbers by the imaginary unit.
template <class V>
EIGENSCAPE_INLINE V times_i(V z) {
  return times_i(z, std::make_integer_sequence<int, lane_count<V>>{});
}

template <class V, int... i>
EIGENSCAPE_INLINE auto add_halves(V v, std::integer_sequence<int, i...> /*half*/) {
  return __builtin_shufflevector(v, v, i...) + __builtin_shufflevector(v, v, (i + sizeof...(i))...);
}

template <class V>
EIGENSCAPE_INLINE double sum_lanes(V v) {
  if constexpr (std::is_floating_point_v<V>) {
    return v;
  } else if constexpr (lane_count<V> == 2) {
    return static_cast<double>(v[0]) + v[1];
  } else {
    return sum_lanes(add_halves(v, std::make_integer_sequence<int, lane_count<V> / 2>{}));
  }
}

/// The sums of neighbouring lanes: first those of a, then those of b.
template <class V, int... i>
EIGENSCAPE_INLINE V add_neighbours(V a, V b, std::integer_sequence<int, i...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (2 * i)...) + __builtin_shufflevector(a, b, (2 * i + 1)...);
}

/// Lane i is the sum of the lanes of vector i.
template <int count, class V>
EIGENSCAPE_INLINE V sum_each(const V* vectors) {
  if constexpr (count == 1) {
    return vectors[0];
  } else {
    return add_neighbours(sum_each<count / 2>(vectors), sum_each<count / 2>(vectors + count / 2),
                          std::make_integer_sequence<int, lane_count<V>>{});
  }
}

template <int value>
struct Constant {
  static constexpr int is = value;
};

}  // namespace
}  // namespace eigenscape::detail
