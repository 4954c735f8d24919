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
  double largest = 1e-200;  // Squares below this may have vanished.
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

/// Calls visit(i, j, Constant<count>, Constant<width>). Every tile is whole.
template <class W, class Visit>
EIGENSCAPE_INLINE void for_each_whole_tile(const RoundedJob<W>& job, Visit visit) {
  for_each_group<W>(job.width, [&]<int width>(Index j, Constant<width>) {
    for (Index i = 0; i < job.count; i += tile_count<W, width>) {
      visit(i, j, Constant<tile_count<W, width>>{}, Constant<width>{});
    }
  });
}

template <class W>
void rounded_mirrored(const RoundedJob<W>& job, const double* units, Index first) {
  for_each_whole_tile(
      job, [&]<int count, int width>(Index i, Index j, Constant<count>, Constant<width>) {
        const auto x = weighted(load_tile<count, width>(job.x, first + i, j), units, i);
        const auto dots = sweep_tile<Sweep::both>(job, i, j, job.length, x);
        add_tile(job.y, first + i, j, weighted(dots, units, i));
      });
}

template <class W>
void rounded_pipelined(const RoundedJob<W>& job, const double* units, const double* earlier_units,
                       Index lag, Columns<const W> c, Columns<W> out) {
  for_each_whole_tile(
      job, [&]<int count, int width>(Index i, Index j, Constant<count>, Constant<width>) {
        const auto earlier = weighted(load_tile<count, width>(c, i, j), earlier_units, i);
        const auto dots = sweep_tile<Sweep::pipelined>(job, i, j, job.length, earlier, lag);
        add_tile(out, i, j, weighted(dots, units, i));
      });
}

}  // namespace
}  // namespace eigenscape::detail
