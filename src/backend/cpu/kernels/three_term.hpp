// The sweeps of a three-term recurrence on real vectors, or on complex ones as pairs of reals.
#pragma once

#include "backend/cpu/kernels/carry.hpp"

namespace eigenscape::detail {
namespace {

/// totals[i] += the sums that term(p, V{}, sums) builds up over [0, length). One sum would wait for
/// each addition, so four take turns.
template <int count, class R, class Term>
EIGENSCAPE_INLINE void sum_terms(Index length, double* totals, Term term) {
  constexpr Index lanes = register_bytes / sizeof(R);
  constexpr Index stride = 4 * lanes;
  using V = Lanes<R, lanes>;
  double recent[count]{};
  Index p = 0;
  while (p + lanes <= length) {
    V sums[4][count]{};
    const Index end = p + stride * dot_run < length ? p + stride * dot_run : length;
    for (; p + stride <= end; p += stride) {
      EIGENSCAPE_UNROLL for (Index r = 0; r < 4; ++r) { term(p + r * lanes, sums[r]); }
    }
    for (; p + lanes <= end; p += lanes) {
      term(p, sums[0]);
    }
    EIGENSCAPE_UNROLL for (int i = 0; i < count; ++i) {
      recent[i] += sum_lanes((sums[0][i] + sums[1][i]) + (sums[2][i] + sums[3][i]));
      carry_over(recent[i], totals[i]);
    }
  }
  R last[count]{};
  for (; p < length; ++p) {
    term(p, last);
  }
  for (int i = 0; i < count; ++i) {
    totals[i] += recent[i] + last[i];
  }
}

template <class R>
void single_dot(const R* a, const R* x, Index length, double* total) {
  sum_terms<1, R>(length, total,
                  [=]<class V>(Index p, V* sums) { sums[0] += load<V>(a + p) * load<V>(x + p); });
}

template <class R>
void three_term_dots(const ThreeTermJob<R>& job, double* dots) {
  sum_terms<2, R>(job.length, dots, [job]<class V>(Index p, V* sums) {
    sums[0] += load<V>(job.older + p) * load<V>(job.w + p);
    sums[1] += load<V>(job.newer + p) * load<V>(job.w + p);
  });
}

template <class R>
void three_term_update(const ThreeTermJob<R>& job, R of_older, R of_newer, double* square) {
  sum_terms<1, R>(job.length, square, [=]<class V>(Index p, V* sums) {
    const V w =
        load<V>(job.w + p) - of_older * load<V>(job.older + p) - of_newer * load<V>(job.newer + p);
    store(job.w + p, w);
    sums[0] += w * w;
  });
}

template <class R>
void scale_reals(R* x, Index length, R factor) {
  constexpr Index lanes = register_bytes / sizeof(R);
  Index p = 0;
  for (; p + lanes <= length; p += lanes) {
    store(x + p, load<Lanes<R, lanes>>(x + p) * factor);
  }
  for (; p < length; ++p) {
    x[p] *= factor;
  }
}

}  // namespace
}  // namespace eigenscape::detail
