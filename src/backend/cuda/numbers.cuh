// Scalars and blocks as kernels see them.
#pragma once

#include <cuda_runtime.h>

#include "backend/backend.hpp"

namespace eigenscape::detail::gpu {

constexpr int warp_size = 32;
constexpr unsigned whole_warp = 0xffffffffU;

template <class R>
struct alignas(2 * sizeof(R)) Complex {
  using value_type = R;
  R re;
  R im;

  Complex() = default;
  __device__ Complex(R real, R imaginary = 0) : re(real), im(imaginary) {}
  template <class Other>
  __device__ explicit Complex(Complex<Other> z)
      : re(static_cast<R>(z.re)), im(static_cast<R>(z.im)) {}

  __device__ Complex& operator+=(Complex z) { return *this = *this + z; }
  __device__ friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  __device__ friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  __device__ friend Complex operator*(R a, Complex b) { return {a * b.re, a * b.im}; }
  __device__ friend Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
};

/// The kernels' type for the scalar T.
template <class T>
using Native = std::conditional_t<is_complex<T>, Complex<Real<T>>, T>;
/// The double-precision form of the kernels' type N.
template <class N>
using Widened = std::conditional_t<is_complex<N>, Complex<double>, double>;

template <class N>
__device__ N conjugated(N z, bool conjugates = true) {
  if constexpr (is_complex<N>) {
    z.im = conjugates ? -z.im : z.im;
  }
  return z;
}

template <class N>
__device__ Complex<double> parts_of(N z) {
  return Complex<double>(z);
}

/// The value of the lane whose number differs from ours by the bits of `mask`.
template <class N>
__device__ N from_partner(N z, int mask) {
  if constexpr (is_complex<N>) {
    return {from_partner(z.re, mask), from_partner(z.im, mask)};
  } else {
    return __shfl_xor_sync(whole_warp, z, mask);
  }
}

/// Sums `count` values over a warp at the cost of about one exchange each. A lane gets the sum of
/// value number lane % count.
template <int count, class N>
__device__ N sum_over_warp(N (&values)[count]) {
#pragma unroll
  for (int half = count / 2; half > 0; half /= 2) {
    const bool is_upper = (threadIdx.x & half) != 0;
#pragma unroll
    for (int v = 0; v < count / 2; ++v) {
      if (v < half) {
        const N kept = is_upper ? values[v + half] : values[v];
        values[v] = kept + from_partner(is_upper ? values[v] : values[v + half], half);
      }
    }
  }
  for (int mask = count; mask < warp_size; mask *= 2) {
    values[0] += from_partner(values[0], mask);
  }
  return values[0];
}

template <class N>
struct Grid {
  N* data;
  Index rows;
  Index cols;
  Index row_stride;
  Index col_stride;

  __device__ N& operator()(Index i, Index j) const { return data[i * row_stride + j * col_stride]; }
};

template <class T>
Native<T>* native(T* pointer) {
  return reinterpret_cast<Native<T>*>(pointer);
}

template <class T>
const Native<T>* native(const T* pointer) {
  return reinterpret_cast<const Native<T>*>(pointer);
}

template <class T>
auto native(const View<T>& X) {
  return Grid<std::remove_pointer_t<decltype(native(X.data))>>{native(X.data), X.rows, X.cols,
                                                               X.row_stride, X.col_stride};
}

/// α·product + βx + γy. Neither x nor y is read if its coefficient is zero.
template <class N>
__device__ N fused(Fusion fusion, Widened<N> product, const N* x, const N* y) {
  Widened<N> sum = fusion.alpha * product;
  if (fusion.beta != 0) {
    sum += fusion.beta * Widened<N>(*x);
  }
  if (fusion.gamma != 0) {
    sum += fusion.gamma * Widened<N>(*y);
  }
  return N(sum);
}

}  // namespace eigenscape::detail::gpu
