// Discrete Fourier transforms of many lines at once: each line has its own lanes of a vector, so
// the butterflies need no shuffles across lines.
#pragma once

#include "backend/cpu/kernels/lanes.hpp"

namespace eigenscape::detail {
namespace {

template <class V, int... i>
EIGENSCAPE_INLINE V swapped_parts(V z, std::integer_sequence<int, i...> /*lanes*/) {
  return __builtin_shufflevector(z, z, (i ^ 1)...);
}

/// It copies a strip of lines to the work space, where each entry of theirs fills `strip_bytes`.
template <class R>
class LineTransformer {
  using V = Lanes<R, register_bytes / sizeof(R)>;
  using Pair = Lanes<R, 2>;
  static constexpr Index lanes = lane_count<V>;
  static constexpr Index width = strip_bytes / sizeof(R);

  /// A complex factor.
  struct Turn {
    V real;
    V imaginary;  ///< With the signs that the swapped parts need.

    [[nodiscard]] EIGENSCAPE_INLINE V of(V z) const {
      return z * real + swapped_parts(z, std::make_integer_sequence<int, lanes>{}) * imaginary;
    }
  };

 public:
  explicit LineTransformer(const FourierJob<R>& job) : job_(job) {}

  void run() const {
    for (Index first = 0; first < job_.lines; first += width / 2) {
      R* strip = job_.data + 2 * first * job_.line_stride;
      const Index count = job_.lines - first < width / 2 ? job_.lines - first : width / 2;
      gather(job_, strip, count);
      Index span = job_.length;
      for (const int* radix = job_.radices; span > 1; span /= *radix++) {
        if (*radix == 4) {
          stage<4>(span);
        } else if (*radix == 2) {
          stage<2>(span);
        } else if (*radix == 3) {
          stage<3>(span);
        } else if (*radix == 5) {
          stage<5>(span);
        } else {
          prime_stage(span, *radix);
        }
      }
      scatter(job_, strip, count);
    }
  }

 private:
  [[nodiscard]] EIGENSCAPE_INLINE Turn root(Index k) const {
    return {V{} + job_.roots[2 * k], times_i(V{} + job_.roots[2 * k + 1])};
  }

  /// Calls move(Entries{}, i, place in the strip, place within entry i of the work space) to cover
  /// the strip. The first line stands in for those that a last strip lacks.
  template <class Move>
  static EIGENSCAPE_INLINE void for_strip(const FourierJob<R>& job, Index count, Move move) {
    const bool is_contiguous = job.line_stride == 1 && count == width / 2;
    for (Index i = 0; i < job.length; ++i) {
      if (is_contiguous) {
        EIGENSCAPE_UNROLL for (Index v = 0; v < width; v += lanes) {
          move(V{}, i, 2 * i * job.step + v, v);
        }
        continue;
      }
      EIGENSCAPE_UNROLL for (Index line = 0; line < width / 2; ++line) {
        move(Pair{}, i, 2 * (i * job.step + (line < count ? line : 0) * job.line_stride), 2 * line);
      }
    }
  }

  // These two copy the job, so that their stores cannot seem to change it.

  static void gather(FourierJob<R> job, const R* strip, Index count) {
    for_strip(job, count, [&]<class Entries>(Entries, Index i, Index from, Index to) {
      store(job.work + i * width + to, load<Entries>(strip + from));
    });
  }

  /// The inverse transform is the same one, read backwards.
  static void scatter(FourierJob<R> job, R* strip, Index count) {
    const Index* places = job.is_inverse ? job.places + job.length : job.places;
    const Index way = job.is_inverse ? -1 : 1;
    for_strip(job, count, [&]<class Entries>(Entries, Index i, Index to, Index from) {
      store(strip + to, job.scale * load<Entries>(job.work + places[way * i] * width + from));
    });
  }

  /// The transform of `radix` terms, in place. An odd one pairs each term with its mirror image.
  template <int radix>
  static EIGENSCAPE_INLINE void butterfly(V* z, const R* roots, Index turn) {
    if constexpr (radix == 2) {
      const V difference = z[0] - z[1];
      z[0] += z[1];
      z[1] = difference;
    } else if constexpr (radix == 4) {
      const V even = z[0] + z[2];
      const V odd = z[1] + z[3];
      const V along = z[0] - z[2];
      const V across = times_i(z[1] - z[3]);
      z[0] = even + odd;
      z[1] = along - across;
      z[2] = even - odd;
      z[3] = along + across;
    } else {
      V sums[radix / 2 + 1]{z[0]};
      V differences[radix / 2 + 1]{};
      for (int s = 1; s <= radix / 2; ++s) {
        sums[s] = z[s] + z[radix - s];
        differences[s] = times_i(z[s] - z[radix - s]);
        z[0] += sums[s];
      }
      for (int k = 1; k <= radix / 2; ++k) {
        V along = sums[0];
        V across{};
        for (int s = 1, at = k; s <= radix / 2; ++s, at += at + k < radix ? k : k - radix) {
          along += sums[s] * roots[2 * turn * at];
          across += differences[s] * roots[2 * turn * at + 1];
        }
        z[k] = along + across;
        z[radix - k] = along - across;
      }
    }
  }

  /// Decimation in frequency: each run of `span` becomes `radix` runs, to be transformed in turn.
  template <int radix>
  EIGENSCAPE_INLINE void stage(Index span) const {
    const Index apart = span / radix * width;
    const Index runs = job_.length / span;
    const Index turn = job_.length / radix;
    const R* roots = job_.roots;
    R* work = job_.work;
    for (Index j = 0; j * width < apart; ++j) {
      Turn turns[radix]{};
      for (int k = 1; k < radix; ++k) {
        turns[k] = root(k * j * runs);
      }
      for (Index run = 0; run < runs; ++run) {
        for (R *at = work + (run * span + j) * width, *end = at + width; at < end; at += lanes) {
          V z[radix]{};
          for (int k = 0; k < radix; ++k) {
            z[k] = load<V>(at + k * apart);
          }
          butterfly<radix>(z, roots, turn);
          for (int k = 0; k < radix; ++k) {
            store(at + k * apart, j > 0 && k > 0 ? turns[k].of(z[k]) : z[k]);
          }
        }
      }
    }
  }

  /// The same for any odd radix. A butterfly takes whole entries of the strip, whose vectors do not
  /// wait for each other, and keeps its sums and differences past the end of the lines.
  void prime_stage(Index span, int radix) const {
    constexpr Index vectors = width / lanes;
    const Index apart = span / radix * width;
    const Index runs = job_.length / span;
    const Index turn = job_.length / radix;
    const R* roots = job_.roots;
    R* pairs = job_.work + job_.length * width;
    for (Index at = 0; at < job_.length / radix; ++at) {
      const Index j = at / runs;
      R* z = job_.work + (at % runs * span + j) * width;
      for (Index v = 0; v < width; v += lanes) {
        V total = load<V>(z + v);
        store(pairs + v, total);
        for (Index s = 1; s <= radix / 2; ++s) {
          const V one = load<V>(z + s * apart + v);
          const V mirror = load<V>(z + (radix - s) * apart + v);
          store(pairs + (2 * s - 1) * width + v, one + mirror);
          store(pairs + 2 * s * width + v, times_i(one - mirror));
          total += one + mirror;
        }
        store(z + v, total);
      }
      for (Index k = 1; k <= radix / 2; ++k) {
        V along[vectors];
        V across[vectors]{};
        EIGENSCAPE_UNROLL for (Index v = 0; v < vectors; ++v) {
          along[v] = load<V>(pairs + v * lanes);
        }
        for (Index s = 1, power = k; s <= radix / 2;
             ++s, power += power + k < radix ? k : k - radix) {
          EIGENSCAPE_UNROLL for (Index v = 0; v < vectors; ++v) {
            along[v] += load<V>(pairs + (2 * s - 1) * width + v * lanes) * roots[2 * turn * power];
            across[v] += load<V>(pairs + 2 * s * width + v * lanes) * roots[2 * turn * power + 1];
          }
        }
        const Turn first = root(k * j * runs);
        const Turn second = root((radix - k) * j * runs);
        EIGENSCAPE_UNROLL for (Index v = 0; v < vectors; ++v) {
          const V sum = along[v] + across[v];
          const V difference = along[v] - across[v];
          store(z + k * apart + v * lanes, j > 0 ? first.of(sum) : sum);
          store(z + (radix - k) * apart + v * lanes, j > 0 ? second.of(difference) : difference);
        }
      }
    }
  }

  FourierJob<R> job_;
};

template <class V, int... i>
EIGENSCAPE_INLINE V complex_product(V a, V z, V sign, std::integer_sequence<int, i...> /*lanes*/) {
  return __builtin_shufflevector(a, a, (i & ~1)...) * z +
         __builtin_shufflevector(a, a, (i | 1)...) * sign * times_i(z);
}

template <class R>
void apply_mask(const MaskJob<R>& given) {
  const MaskJob<R> job = given;
  Index at = 0;
  const auto run = [&]<class V>(V zeros) {
    const V sign = zeros + R(job.conjugates ? -1 : 1);
    for (; at + lane_count<V> <= 2 * job.count; at += lane_count<V>) {
      const V term = complex_product(load<V>(job.mask + at), load<V>(job.x + at), sign,
                                     std::make_integer_sequence<int, lane_count<V>>{});
      store(job.y + at, job.adds ? load<V>(job.y + at) + term : term);
    }
  };
  run(Lanes<R, register_bytes / sizeof(R)>{});
  run(Lanes<R, 2>{});
}

template <class R>
void transform_lines(const FourierJob<R>& job) {
  LineTransformer<R>(job).run();
}

}  // namespace
}  // namespace eigenscape::detail
