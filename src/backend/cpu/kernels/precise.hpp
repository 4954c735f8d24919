// Sums of products in twice the working precision. For doubles this is Dot2 of Ogita, Rump and
// Oishi (2005): the rounding errors of each product and each addition are found, and summed apart.
#pragma once

#include "backend/cpu/kernels/block_row.hpp"

namespace eigenscape::detail {
namespace {

/// ab + c, rounded once even where the processor has no such instruction.
template <class V>
EIGENSCAPE_INLINE V multiply_add(double a, V b, V c) {
#ifdef __AVX512F__
  if constexpr (lane_count<V> == 8) {
    return _mm512_fmadd_pd(_mm512_set1_pd(a), b, c);
  }
#endif
#if defined(__AVX2__) && defined(__FMA__)
  if constexpr (lane_count<V> == 4) {
    return _mm256_fmadd_pd(_mm256_set1_pd(a), b, c);
  }
#endif
  for (int lane = 0; lane < lane_count<V>; ++lane) {
    c[lane] = __builtin_fma(a, b[lane], c[lane]);
  }
  return c;
}

/// A row of sums, each the unevaluated high + low.
template <class T>
struct Twofold {
  using R = Row<T, precise_width>;
  R high;
  R low;

  EIGENSCAPE_INLINE static Twofold at(const Wide<T>* sums, Index i) {
    return {load_row<precise_width>(sums, 2 * i), load_row<precise_width>(sums, 2 * i + 1)};
  }

  EIGENSCAPE_INLINE void put(Wide<T>* sums, Index i) const {
    store_row<precise_width>(sums, 2 * i, high);
    store_row<precise_width>(sums, 2 * i + 1, low);
  }

  EIGENSCAPE_INLINE void add(double a, const R& x) {
    if constexpr (std::same_as<Real<T>, float>) {
      high += a * x;
    } else {
      EIGENSCAPE_UNROLL for (int r = 0; r < R::count; ++r) {
        // The compiler could fuse a plain product into the sums below, and so spoil their errors.
        const auto product = multiply_add(a, x.at[r], typename R::V{});
        const auto sum = high.at[r] + product;
        const auto taken = sum - high.at[r];
        const auto of_sum = (high.at[r] - (sum - taken)) + (product - taken);
        low.at[r] += of_sum + multiply_add(a, x.at[r], -product);
        high.at[r] = sum;
      }
    }
  }

  EIGENSCAPE_INLINE void add(double a, const Twofold& x) {
    add(a, x.high);
    low += a * x.low;
  }

  EIGENSCAPE_INLINE void add_entry(const T* entry, bool conjugate, R x) {
    add(reals(entry)[0], x);
    if constexpr (is_complex<T>) {
      EIGENSCAPE_UNROLL for (int r = 0; r < R::count; ++r) { x.at[r] = times_i(x.at[r]); }
      add(conjugate ? -reals(entry)[1] : reals(entry)[1], x);
    }
  }
};

template <class T, class I>
EIGENSCAPE_INLINE Index index_at(const Line<T, I>& line, Index p) {
  return line.indices != nullptr ? line.indices[p] : p;
}

template <class T, class I>
void precise_gather(const Line<T, I>& line, const Wide<T>* x, Wide<T>* sum) {
  const auto add = [&](Twofold<T> & to, Index p) __attribute__((always_inline)) {
    to.add_entry(line.values + p, line.conjugate, load_row<precise_width>(x, index_at(line, p)));
  };
  auto total = Twofold<T>::at(sum, 0);
  Index p = 0;
  if constexpr (std::same_as<T, float>) {
    // One sum alone would wait for each addition.
    Twofold<T> others[3]{};
    for (; p + 4 <= line.count; p += 4) {
      add(total, p);
      EIGENSCAPE_UNROLL for (int u = 0; u < 3; ++u) { add(others[u], p + 1 + u); }
    }
    total.high += others[0].high + others[1].high + others[2].high;
  }
  for (; p < line.count; ++p) {
    add(total, p);
  }
  total.put(sum, 0);
}

template <class T, class I>
void precise_scatter(const Line<T, I>& shared, const Wide<T>* x, Wide<T>* sums) {
  const Line<T, I> line = shared;
  const auto row = load_row<precise_width>(x, 0);
  for (Index p = 0; p < line.count; ++p) {
    const Index i = index_at(line, p);
    auto sum = Twofold<T>::at(sums, i);
    sum.add_entry(line.values + p, line.conjugate, row);
    sum.put(sums, i);
  }
}

template <class W>
void precise_finish(const FinishJob<W>& job, W* y) {
  for (Index i = 0; i < job.rows; ++i) {
    Twofold<W> sum{};
    for (Index part = 0; part < job.parts; ++part) {
      sum.add(job.alpha, Twofold<W>::at(job.sums, part * job.stride + i));
    }
    if (job.beta != 0) {
      sum.add(job.beta, load_row<precise_width>(job.x, i));
    }
    if (job.gamma != 0) {
      sum.add(job.gamma, load_row<precise_width>(y, i));
    }
    store_row<precise_width>(y, i, sum.high + sum.low);
  }
}

}  // namespace
}  // namespace eigenscape::detail
