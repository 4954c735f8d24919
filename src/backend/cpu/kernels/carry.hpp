// Long sums: a few terms at a time are added plainly, and then carried over to a total.
#pragma once

#include "backend/cpu/kernels/lanes.hpp"

namespace eigenscape::detail {
namespace {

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

template <class T>
void carry(T* recent, Wide<T>* totals, Index count) {
  constexpr int lanes = register_bytes / sizeof(double);
  Index p = 0;
  for (; p + lanes <= count * parts<T>; p += lanes) {
    carry_lanes<lanes>(reals(recent) + p, reals(totals) + p);
  }
  for (; p < count * parts<T>; ++p) {
    carry_lanes<1>(reals(recent) + p, reals(totals) + p);
  }
}

}  // namespace
}  // namespace eigenscape::detail
