// Kernels for copies in which each entry is an integer multiple of its vector's unit.
#pragma once

#include "backend/cpu/kernels/dense.hpp"

namespace eigenscape::detail {
namespace {

inline Rounding round_to_integers(const double* from, Index count, std::int32_t* to) {
  constexpr int lanes = register_bytes / sizeof(double);
  using V = Lanes<double, lanes>;
  const Index whole = count - count % lanes;
  V last{};
  __builtin_memcpy(&last, from + whole, (count - whole) * sizeof(double));
  V highest = last * last;
  V squares = highest;
  for (Index p = 0; p < whole; p += lanes) {
    const V square = load<V>(from + p) * load<V>(from + p);
    highest = square > highest ? square : highest;
    squares += square;
  }
  double largest = 1e-200;  // So that the squared unit stays in range.
  for (int lane = 0; lane < lanes; ++lane) {
    largest = highest[lane] > largest ? highest[lane] : largest;
  }
  const Rounding found{__builtin_sqrt(largest) / 2.1e9, sum_lanes(squares)};
  const double reciprocal = 1 / found.unit;
  const auto write = [&](Index p, V entries) {
    // Adding this leaves no digits after the point, and the integer in the low bits.
    const V shifted = entries * reciprocal + 0x1.8p52;
    store(to + p, convert<Lanes<std::int32_t, lanes>>(load<Lanes<std::int64_t, lanes>>(&shifted)));
  };
  for (Index p = 0; p < whole; p += lanes) {
    __builtin_prefetch(from + count + p);
    write(p, load<V>(from + p));
  }
  for (Index p = whole; p < (count + 7) / 8 * 8; p += lanes) {
    write(p, p == whole ? last : V{});
  }
  return found;
}

template <class W>
void rounded_mirrored(const RoundedJob<W>& job, const double* units, Index first) {
  for (Index band = 0; band < job.count; band += 8) {
    for_each_group(job.width, [&]<int width>(Index j, Constant<width>) {
      constexpr int count = tile_count<W, width>;
      for (Index i = band; i < band + 8; i += count) {
        const auto x = weighted(load_tile<count, width>(job.x, first + i, j), units, i);
        const auto dots = sweep_tile<Sweep::both>(job, i, j, job.length, x);
        add_tile(job.y, first + i, j, weighted(dots, units, i));
      }
    });
  }
}

template <class W>
void rounded_gram(const RoundedJob<W>& job, const double* weights) {
  for_each_group(job.width, [&]<int width>(Index j, Constant<width>) {
    constexpr int count = tile_count<W, width>;
    Tile<W, double, count, width> c{};
    for (Index i = 0; i < job.count; i += count) {
      c = weighted(sweep_tile<Sweep::pipelined>(job, i, j, job.length, c), weights, i);
    }
    sweep_tile<Sweep::pipelined>(job, job.count, j, job.length, c);
  });
}

}  // namespace
}  // namespace eigenscape::detail
