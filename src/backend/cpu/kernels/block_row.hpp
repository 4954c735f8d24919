// One row of a row-major block, in double precision.
#pragma once

#include "backend/cpu/kernels/lanes.hpp"

namespace eigenscape::detail {
namespace {

/// In as many registers as it takes: GCC would keep a single longer vector in memory.
template <int length>
struct Registers {
  static constexpr int lanes = length * 8 < register_bytes ? length : register_bytes / 8;
  static constexpr int count = length / lanes;
  using V = Lanes<double, lanes>;
  V at[count];

  EIGENSCAPE_INLINE void operator+=(const Registers& other) {
    EIGENSCAPE_UNROLL for (int r = 0; r < count; ++r) { at[r] += other.at[r]; }
  }

  EIGENSCAPE_INLINE friend Registers operator+(Registers sum, const Registers& term) {
    sum += term;
    return sum;
  }

  EIGENSCAPE_INLINE friend Registers operator*(double factor, Registers row) {
    EIGENSCAPE_UNROLL for (int r = 0; r < count; ++r) { row.at[r] *= factor; }
    return row;
  }
};

template <class T, int width>
using Row = Registers<width * parts<T>>;

template <int width, class T>
EIGENSCAPE_INLINE Row<T, width> load_row(const T* block, Index i) {
  using R = Row<T, width>;
  const auto* first = reals(block + i * width);
  R row;
  EIGENSCAPE_UNROLL for (Index r = 0; r < R::count; ++r) {
    row.at[r] = convert<typename R::V>(load<Lanes<Real<T>, R::lanes>>(first + r * R::lanes));
  }
  return row;
}

template <int width, class T>
EIGENSCAPE_INLINE void store_row(T* block, Index i, Row<T, width> row) {
  using R = Row<T, width>;
  auto* first = reals(block + i * width);
  EIGENSCAPE_UNROLL for (Index r = 0; r < R::count; ++r) {
    store(first + r * R::lanes, convert<Lanes<Real<T>, R::lanes>>(row.at[r]));
  }
}

template <class T, class R>
EIGENSCAPE_INLINE R times_entry(const T* entry, bool conjugate, R row) {
  const double real = reals(entry)[0];
  if constexpr (is_complex<T>) {
    const double imaginary = conjugate ? -reals(entry)[1] : reals(entry)[1];
    EIGENSCAPE_UNROLL for (int r = 0; r < R::count; ++r) {
      row.at[r] = real * row.at[r] + imaginary * times_i(row.at[r]);
    }
    return row;
  } else {
    return real * row;
  }
}

}  // namespace
}  // namespace eigenscape::detail
