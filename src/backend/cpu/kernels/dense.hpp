// Every dense kernel is one register tile, swept along a few vectors of the matrix.
#pragma once

#include "backend/cpu/kernels/three_term.hpp"

namespace eigenscape::detail {
namespace {

enum class Sweep {
  dots,
  updates,
  both,       ///< Each loaded entry feeds a dot product and an update.
  pipelined,  ///< Dot products with these vectors, updates with earlier ones, still in cache.
};

/// One scalar for each pair of a matrix vector and a block vector.
template <class T, class R, int count, int width>
struct Tile {
  R at[count][width][parts<T>];
};

/// As many matrix vectors as leave half the registers to the accumulators.
template <class T, int width>
inline constexpr int tile_count = [] {
  // Three vectors run faster with a few spills than with half as many rows.
  const int fit = register_count / 2 / ((width == 3 ? 2 : width) * parts<T>);
  return fit >= 8 ? 8 : fit >= 4 ? 4 : fit >= 2 ? 2 : 1;
}();

/// Sweeps reals [from, to) of vectors i… of the matrix and j… of the blocks, `step` at a time.
/// Later sweeps may go on to `end`.
template <Sweep sweep, int step, class T, class Entry, int count, int width>
EIGENSCAPE_INLINE void sweep_lanes(const DenseJob<T, Entry>& job, Index i, Index j, Index from,
                                   Index to, Index end, const Tile<T, Real<T>, count, width>& c,
                                   Tile<T, double, count, width>& dots, Index lag) {
  constexpr bool takes_dots = sweep != Sweep::updates;
  constexpr bool updates = sweep != Sweep::dots;
  using V = Lanes<Real<T>, step>;
  using Part = std::conditional_t<std::is_integral_v<Entry>, Entry, Real<T>>;
  constexpr Index distance = (count > 4 ? 512 : 1024) / sizeof(Part);
  const Index lda = job.a.stride * (std::is_integral_v<Entry> ? 1 : parts<T>);
  const Index ldx = job.x.stride * parts<T>;
  const Index ldy = job.y.stride * parts<T>;
  const Part* a = reinterpret_cast<const Part*>(job.a.data) + i * lda;
  const Index behind = std::is_integral_v<Entry> ? lag : count * lda;
  const auto* x = takes_dots ? reals(job.x.data) + j * ldx : nullptr;
  auto* y = updates ? reals(job.y.data) + j * ldy : nullptr;

  Tile<T, V, count, width> sums{};
  for (Index p = from; p < to; p += step) {
    V entries[count];
    EIGENSCAPE_UNROLL for (int r = 0; r < count; ++r) {
      entries[r] = convert<V>(load<Lanes<Part, step>>(a + r * lda + p));
    }
    if constexpr (std::is_integral_v<Entry>) {
      // The vectors take turns, so that a line is asked for about once. Each runs on into the next.
      constexpr int turns = count < 16 / step ? count : 16 / step;
      const Part* ahead = a + (p / step & (turns - 1)) * lda + p + 384;
      EIGENSCAPE_UNROLL for (int r = 0; r < count; r += turns) {
        __builtin_prefetch(ahead + r * lda);
      }
    } else {
      // Near their ends, the vectors fetch the starts of the next tile's.
      const Part* ahead = a + p + distance + (p + distance < end ? 0 : count * lda - end);
      EIGENSCAPE_UNROLL for (int r = 0; r < count; ++r) { __builtin_prefetch(ahead + r * lda); }
    }
    if constexpr (takes_dots) {
      EIGENSCAPE_UNROLL for (int w = 0; w < width; ++w) {
        const V xw = load<V>(x + w * ldx + p);
        EIGENSCAPE_UNROLL for (int r = 0; r < count; ++r) {
          sums.at[r][w][0] += entries[r] * xw;
          if constexpr (is_complex<T>) {
            sums.at[r][w][1] += times_i(entries[r]) * xw;
          }
        }
      }
    }
    if constexpr (sweep == Sweep::pipelined) {
      EIGENSCAPE_UNROLL for (int r = 0; r < count; ++r) {
        entries[r] = convert<V>(load<Lanes<Part, step>>(a + r * lda + p - behind));
      }
    }
    if constexpr (updates) {
      EIGENSCAPE_UNROLL for (int w = 0; w < width; ++w) {
        // Summed apart, the tile's terms round y only once. A rounded copy has no need of that.
        constexpr bool is_apart = !std::is_integral_v<Entry>;
        const V yw = load<V>(y + w * ldy + p);
        V sum = is_apart ? -V{} : yw;
        EIGENSCAPE_UNROLL for (int r = 0; r < count; ++r) {
          sum += entries[r] * c.at[r][w][0];
          if constexpr (is_complex<T>) {
            sum += times_i(entries[r]) * c.at[r][w][1];
          }
        }
        store(y + w * ldy + p, is_apart ? yw + sum : sum);
      }
    }
  }
  constexpr int sum_count = count * width * parts<T>;
  if constexpr (takes_dots && std::same_as<Real<T>, double> && step > 1 && sum_count % step == 0) {
    EIGENSCAPE_UNROLL for (int s = 0; s < sum_count; s += step) {
      double* place = reinterpret_cast<double*>(&dots) + s;
      store(place, load<V>(place) + sum_each<step>(reinterpret_cast<const V*>(&sums) + s));
    }
  } else if constexpr (takes_dots) {
    EIGENSCAPE_UNROLL for (int r = 0; r < count; ++r) {
      EIGENSCAPE_UNROLL for (int w = 0; w < width * parts<T>; ++w) {
        dots.at[r][w / parts<T>][w % parts<T>] += sum_lanes(sums.at[r][w / parts<T>][w % parts<T>]);
      }
    }
  }
}

/// Sweeps the first `length` scalars. Returns the dot products, and updates with coefficients c.
/// In a rounded copy, the earlier vectors start `lag` integers before these.
template <Sweep sweep, class T, int count, int width, class Entry>
Tile<T, double, count, width> sweep_tile(const DenseJob<T, Entry>& job, Index i, Index j,
                                         Index length, const Tile<T, Real<T>, count, width> c,
                                         Index lag = 0) {
  using R = Real<T>;
  constexpr int lanes = register_bytes / sizeof(R);
  const Index end = length * parts<T>;
  const Index whole = end - end % lanes;
  Tile<T, double, count, width> dots{};
  constexpr Index run = (sweep == Sweep::dots ? dot_run : product_run) * lanes;
  if (sweep == Sweep::updates || std::is_integral_v<Entry> || whole <= run) {
    sweep_lanes<sweep, lanes>(job, i, j, 0, whole, whole, c, dots, lag);
  } else {
    Tile<T, double, count, width> recent{};
    for (Index from = 0; from < whole; from += run) {
      const Index to = from + run < whole ? from + run : whole;
      sweep_lanes<sweep, lanes>(job, i, j, from, to, whole, c, recent, lag);
      carry_reals(reinterpret_cast<double*>(&recent), reinterpret_cast<double*>(&dots),
                  Index{count} * width * parts<T>);
    }
  }
  if constexpr (!std::is_integral_v<Entry>) {  // Rounded copies are padded.
    if (whole < end) {
      sweep_lanes<sweep, parts<T>>(job, i, j, whole, end, end, c, dots, lag);
    }
  }
  return dots;
}

template <int count, int width, class T>
EIGENSCAPE_INLINE auto load_tile(Columns<const T> from, Index i, Index j) {
  Tile<T, Real<T>, count, width> tile;
  for (int r = 0; r < count; ++r) {
    for (int w = 0; w < width; ++w) {
      __builtin_memcpy(tile.at[r][w], from.data + i + r + (j + w) * from.stride, sizeof(T));
    }
  }
  return tile;
}

template <class Out, class T, int count, int width>
EIGENSCAPE_INLINE void add_tile(Columns<Out> to, Index i, Index j,
                                const Tile<T, double, count, width>& tile) {
  for (int r = 0; r < count; ++r) {
    for (int w = 0; w < width; ++w) {
      auto* target = reals(to.data + i + r + (j + w) * to.stride);
      for (int part = 0; part < parts<T>; ++part) {
        target[part] += static_cast<Real<Out>>(tile.at[r][w][part]);
      }
    }
  }
}

/// Calls visit(j, Constant<width>) for groups of up to four block vectors.
template <class T, class Visit>
EIGENSCAPE_INLINE void for_each_group(Index width, Visit visit) {
  Index j = 0;
  for (; j + 4 <= width; j += 4) {
    visit(j, Constant<4>{});
  }
  if constexpr (std::same_as<T, double>) {  // Three are usual only there.
    if (j + 3 == width) {
      return visit(j, Constant<3>{});
    }
  }
  if (j + 2 <= width) {
    visit(j, Constant<2>{});
    j += 2;
  }
  if (j < width) {
    visit(j, Constant<1>{});
  }
}

/// Calls visit(i, Constant<count>) for runs that cover [first, last).
template <int count, class Visit>
EIGENSCAPE_INLINE void for_each_run(Index first, Index last, Visit visit) {
  for (; first + count <= last; first += count) {
    visit(first, Constant<count>{});
  }
  if constexpr (count > 1) {
    for_each_run<(count > 4 ? 4 : 1)>(first, last, visit);
  }
}

/// Calls visit(i, j, Constant<count>, Constant<width>) for tiles that cover the job. A run of the
/// matrix meets every group before the next run, so the matrix leaves memory once.
template <int least_count = 1, class T, class Visit>
EIGENSCAPE_INLINE void for_each_tile(const DenseJob<T>& job, Index first, Visit visit) {
  for (Index band = first; band < job.count; band += 8) {
    const Index last = band + 8 < job.count ? band + 8 : job.count;
    for_each_group<T>(job.width, [&](Index j, auto width) {
      constexpr int fit = tile_count<T, decltype(width)::is>;
      for_each_run<(fit > least_count ? fit : least_count)>(
          band, last, [&](Index i, auto count) { visit(i, j, count, width); });
    });
  }
}

template <class T>
void dense_dots(const DenseJob<T>& job, Columns<Wide<T>> out) {
  if constexpr (!is_complex<T>) {
    if (job.width == 1 && job.count == 1) {
      single_dot(job.a.data, job.x.data, job.length, out.data);
      return;
    }
  }
  for_each_tile(
      job, 0, [&]<int count, int width>(Index i, Index j, Constant<count>, Constant<width>) {
        add_tile(out, i, j, sweep_tile<Sweep::dots, T, count, width>(job, i, j, job.length, {}));
      });
}

template <class T>
void dense_updates(const DenseJob<T>& job, Columns<const T> c) {
  // With few registers, it is cheaper to reload coefficients than to store the block more often.
  for_each_tile<4 / parts<T>>(
      job, 0, [&]<int count, int width>(Index i, Index j, Constant<count>, Constant<width>) {
        sweep_tile<Sweep::updates>(job, i, j, job.length, load_tile<count, width>(c, i, j));
      });
}

/// Adds the product of the diagonal block at i with the tile x.
template <class T, int count, int width>
EIGENSCAPE_INLINE void add_diagonal_block(Columns<const T> a, Index i,
                                          const Tile<T, Real<T>, count, width>& x,
                                          Tile<T, double, count, width>& y) {
  for (int r = 0; r < count; ++r) {
    for (int s = 0; s < count; ++s) {
      const auto* entry = reals(a.data + i + (r < s ? r : s) + (i + (r < s ? s : r)) * a.stride);
      for (int w = 0; w < width; ++w) {
        y.at[r][w][0] += entry[0] * x.at[s][w][0];
        if constexpr (is_complex<T>) {
          const auto imaginary = r == s ? 0 : r < s ? entry[1] : -entry[1];
          y.at[r][w][0] -= imaginary * x.at[s][w][1];
          y.at[r][w][1] += entry[0] * x.at[s][w][1] + imaginary * x.at[s][w][0];
        }
      }
    }
  }
}

template <class T>
void dense_hermitian(const DenseJob<T>& job, Index first) {
  for_each_tile(
      job, first, [&]<int count, int width>(Index i, Index j, Constant<count>, Constant<width>) {
        const auto x = load_tile<count, width>(job.x, i, j);
        auto dots = sweep_tile<Sweep::both>(job, i, j, i < job.length ? i : job.length, x);
        if (i < job.length) {
          add_diagonal_block(job.a, i, x, dots);
        }
        add_tile(job.y, i, j, dots);
      });
}

template <class T, int count, int width>
EIGENSCAPE_INLINE auto weighted(const Tile<T, double, count, width>& dots, const Real<T>* weights,
                                Index i) {
  Tile<T, Real<T>, count, width> c;
  for (int r = 0; r < count; ++r) {
    const double weight = weights != nullptr ? weights[i + r] : 1;
    for (int w = 0; w < width; ++w) {
      for (int part = 0; part < parts<T>; ++part) {
        c.at[r][w][part] = static_cast<Real<T>>(weight * dots.at[r][w][part]);
      }
    }
  }
  return c;
}

/// Handles as many whole runs of `count` vectors as fit from `first`, and returns their end.
template <int count, int width, class T>
Index gram_runs(const DenseJob<T>& job, const Real<T>* weights, Index first, Index j) {
  if (first + count > job.count) {
    return first;
  }
  auto dots = sweep_tile<Sweep::dots, T, count, width>(job, first, j, job.length, {});
  Index i = first;
  for (; i + count + count <= job.count; i += count) {
    dots = sweep_tile<Sweep::pipelined>(job, i + count, j, job.length, weighted(dots, weights, i));
  }
  sweep_tile<Sweep::updates>(job, i, j, job.length, weighted(dots, weights, i));
  return i + count;
}

template <class T>
void dense_gram(const DenseJob<T>& job, const Real<T>* weights) {
  for_each_group<T>(job.width, [&]<int width>(Index j, Constant<width>) {
    const Index done = gram_runs<tile_count<T, width>, width>(job, weights, 0, j);
    gram_runs<1, width>(job, weights, done, j);
  });
}

}  // namespace
}  // namespace eigenscape::detail
