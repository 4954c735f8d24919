// Kernels for copies with 16 bits an entry, whose sums are floats.
#pragma once

#include "backend/cpu/kernels/dense.hpp"

namespace eigenscape::detail {
namespace {

inline double coarse_unit(const double* vector, Index length) {
  constexpr int lanes = register_bytes / sizeof(double);
  using V = Lanes<double, lanes>;
  V highest[2]{};
  Index p = 0;
  for (; p + 2 * Index{lanes} <= length; p += 2 * Index{lanes}) {
    EIGENSCAPE_UNROLL for (Index r = 0; r < 2; ++r) {
      const V square = load<V>(vector + p + r * lanes) * load<V>(vector + p + r * lanes);
      highest[r] = square > highest[r] ? square : highest[r];
    }
  }
  double largest = 1e-200;  // Squares below this may have vanished.
  for (int lane = 0; lane < 2 * lanes; ++lane) {
    const double square = highest[lane / lanes][lane % lanes];
    largest = square > largest ? square : largest;
  }
  for (; p < length; ++p) {
    largest = vector[p] * vector[p] > largest ? vector[p] * vector[p] : largest;
  }
  return __builtin_sqrt(largest) / 32766;
}

inline CoarsePair pack_pair(const double* first, const double* second, Index length,
                            std::int32_t* words) {
  constexpr int lanes = register_bytes / sizeof(double);
  using V = Lanes<double, lanes>;
  CoarsePair pair{{coarse_unit(first, length), coarse_unit(second, length)}, {}, {}};
  const double reciprocals[2]{1 / pair.units[0], 1 / pair.units[1]};
  V errors[2]{};
  V squares[2]{};
  const auto write = [&](Index p, V low, V high) __attribute__((always_inline)) {
    const auto rounded = [&](Index r, V exact, V offset) __attribute__((always_inline)) {
      const V nearest = (((exact - offset) + 0x1.8p52) - 0x1.8p52) + offset;
      errors[r] += (exact - nearest) * (exact - nearest);
      squares[r] += exact * exact;
      return nearest;
    };
    // The low half is a fraction to the whole word, whose rounding allows for that.
    const V fraction = rounded(0, low * reciprocals[0], V{}) * 0x1p-16;
    const V word = rounded(1, high * reciprocals[1], fraction) * 0x1p16;
    store(words + p, __builtin_convertvector(word, Lanes<std::int32_t, lanes>));
  };
  const Index whole = length - length % lanes;
  for (Index p = 0; p < whole; p += lanes) {
    __builtin_prefetch(second + (second - first) + p, 0, 2);
    __builtin_prefetch(second + 2 * (second - first) + p, 0, 2);
    write(p, load<V>(first + p), load<V>(second + p));
  }
  if (whole < length) {
    V last[2]{};
    __builtin_memcpy(&last[0], first + whole, (length - whole) * sizeof(double));
    __builtin_memcpy(&last[1], second + whole, (length - whole) * sizeof(double));
    write(whole, last[0], last[1]);
  }
  for (Index r = 0; r < 2; ++r) {
    pair.squared_errors[r] = sum_lanes(errors[r]) * pair.units[r] * pair.units[r];
    pair.squared_norms[r] = sum_lanes(squares[r]) * pair.units[r] * pair.units[r];
  }
  return pair;
}

template <int width>
void coarse_band(const CoarseJob job) {
  constexpr int lanes = register_bytes / sizeof(float);
  using V = Lanes<float, lanes>;
  constexpr int pairs = 4 * width <= register_count / 2 ? 2 : 1;
  // Its rows of x and y stay in the first cache, and its dot products are short enough.
  constexpr Index panel = 1024;
  const char* ahead = reinterpret_cast<const char*>(job.words + job.pairs * job.length);

  // Calls visit(p, entries) along one tile of a panel. Both sweeps fetch half of the next band.
  const auto sweep = [&](Index top, Index pair, auto visit) __attribute__((always_inline)) {
    const std::int32_t* words = job.words + pair * job.length;
    const Index end = top + panel < job.length ? top + panel : job.length;
    for (Index p = top; p < end; p += lanes) {
      __builtin_prefetch(ahead, 0, 2);
      ahead += pairs * register_bytes / 2;
      V entries[2 * pairs];
      EIGENSCAPE_UNROLL for (Index r = 0; r < pairs; ++r) {
        const auto both = load<Lanes<std::uint32_t, lanes>>(words + r * job.length + p);
        const auto low = both << 16U;
        entries[2 * r] = convert<V>(load<Lanes<std::int32_t, lanes>>(&low));
        entries[2 * r + 1] = convert<V>(load<Lanes<std::int32_t, lanes>>(&both));
      }
      visit(p, entries);
    }
  };

  double dots[2 * most_coarse_pairs][width]{};
  for (Index top = 0; top < job.length; top += panel) {
    for (Index pair = 0; pair < job.pairs; pair += pairs) {
      V sums[2 * pairs][width]{};
      sweep(
          top, pair, [&](Index p, const V* entries) __attribute__((always_inline)) {
            EIGENSCAPE_UNROLL for (Index w = 0; w < width; ++w) {
              const V x = load<V>(job.x.data + w * job.x.stride + p);
              EIGENSCAPE_UNROLL for (int r = 0; r < 2 * pairs; ++r) {
                sums[r][w] += entries[r] * x;
              }
            }
          });
      EIGENSCAPE_UNROLL for (int s = 0; s < 2 * pairs * width; ++s) {
        dots[2 * pair + s / width][s % width] += sum_lanes(sums[s / width][s % width]);
      }
    }
  }
  for (Index top = 0; top < job.length; top += panel) {
    for (Index pair = 0; pair < job.pairs; pair += pairs) {
      float c[2 * pairs][width];
      EIGENSCAPE_UNROLL for (int s = 0; s < 2 * pairs * width; ++s) {
        const Index i = 2 * pair + s / width;
        c[s / width][s % width] = static_cast<float>(job.weights[i] * dots[i][s % width]);
      }
      sweep(
          top, pair, [&](Index p, const V* entries) __attribute__((always_inline)) {
            EIGENSCAPE_UNROLL for (Index w = 0; w < width; ++w) {
              float* y = job.y.data + w * job.y.stride + p;
              V sum = load<V>(y);
              EIGENSCAPE_UNROLL for (int r = 0; r < 2 * pairs; ++r) { sum += entries[r] * c[r][w]; }
              store(y, sum);
            }
          });
    }
  }
}

inline void coarse_gram(const CoarseJob& job) {
  for_each_group<double>(job.width, [&]<int width>(Index j, Constant<width>) {
    CoarseJob group = job;
    group.x.data += j * job.x.stride;
    group.y.data += j * job.y.stride;
    coarse_band<width>(group);
  });
}

}  // namespace
}  // namespace eigenscape::detail
