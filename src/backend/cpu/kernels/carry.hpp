// Long sums: a few terms at a time are added plainly, and then carried over to a total.
#pragma once

#include "backend/cpu/kernels/lanes.hpp"

namespace eigenscape::detail {
namespace {

/// An eigenvalue bears the errors of a product and of two inner products, which must share the
/// floor.
inline constexpr Index product_run = longest_run / 2;
inline constexpr Index dot_run = longest_run / 4;

/// Kahan's step: what the total cannot hold stays in `recent`, and starts the next run.
template <class V>
EIGENSCAPE_INLINE void carry_over(V& recent, V& total) {
  const V before = total;
  total += recent;
  recent -= total - before;
}

template <int lanes, class R>
EIGENSCAPE_INLINE void carry_lanes(R* recent, double* totals) {
  using V = Lanes<double, lanes>;
  V run = convert<V>(load<Lanes<R, lanes>>(recent));
  V total = load<V>(totals);
  carry_over(run, total);
  store(totals, total);
  // A total in double precision holds all that matters of a float.
  store(recent, std::same_as<R, float> ? Lanes<R, lanes>{} : convert<Lanes<R, lanes>>(run));
}

template <int lanes = register_bytes / sizeof(double), class R>
EIGENSCAPE_INLINE void carry_reals(R* recent, double* totals, Index count) {
  Index p = 0;
  for (; p + lanes <= count; p += lanes) {
    carry_lanes<lanes>(recent + p, totals + p);
  }
  if constexpr (lanes > 1) {
    if (p < count) {
      carry_reals<lanes / 2>(recent + p, totals + p, count - p);
    }
  }
}

template <class T>
void carry(T* recent, Wide<T>* totals, Index count) {
  carry_reals(reals(recent), reals(totals), count * parts<T>);
}

template <class T>
void carry_rows(const Carry* rows, Index count, Index width, T* recent, Wide<T>* totals) {
  for (Index i = 0; i < count; ++i) {
    carry_reals(reals(recent + rows[i].from * width), reals(totals + rows[i].to * width),
                width * parts<T>);
  }
}

}  // namespace
}  // namespace eigenscape::detail
