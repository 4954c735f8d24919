// One row of a row-major block, in registers.
#pragma once

#include "backend/cpu/kernels/lanes.hpp"

namespace eigenscape::detail {
namespace {

/// In as many registers as it takes: GCC would keep a single longer vector in memory.
template <int length, class R = double>
struct Registers {
  static constexpr int most_lanes = register_bytes / sizeof(R);
  static constexpr int lanes = length < most_lanes ? length : most_lanes;
  static constexpr int count = length / lanes;
  using V = Lanes<R, lanes>;
  V at[count];

  EIGENSCAPE_INLINE void operator+=(const Registers& other) {
    EIGENSCAPE_UNROLL for (int r = 0; r < count; ++r) { at[r] += other.at[r]; }
  }

  EIGENSCAPE_INLINE friend Registers operator+(Registers sum, const Registers& term) {
    sum += term;
    return sum;
  }

  EIGENSCAPE_INLINE friend Registers operator*(R factor, Registers row) {
    EIGENSCAPE_UNROLL for (int r = 0; r < count; ++r) { row.at[r] *= factor; }
    return row;
  }
};

template <class T, int width>
using Row = Registers<width * parts<T>>;

template <class Held, class R>
EIGENSCAPE_INLINE Held load_reals(const R* first) {
  Held row;
  EIGENSCAPE_UNROLL for (Index r = 0; r < Held::count; ++r) {
    row.at[r] = convert<typename Held::V>(load<Lanes<R, Held::lanes>>(first + r * Held::lanes));
  }
  return row;
}

template <class Held, class R>
EIGENSCAPE_INLINE void store_reals(R* first, Held row) {
  EIGENSCAPE_UNROLL for (Index r = 0; r < Held::count; ++r) {
    store(first + r * Held::lanes, convert<Lanes<R, Held::lanes>>(row.at[r]));
  }
}

template <int width, class T>
EIGENSCAPE_INLINE Row<T, width> load_row(const T* block, Index i) {
  return load_reals<Row<T, width>>(reals(block + i * width));
}

template <int width, class T>
EIGENSCAPE_INLINE void store_row(T* block, Index i, Row<T, width> row) {
  store_reals(reals(block + i * width), row);
}

/// The factor of line i's sum.
EIGENSCAPE_INLINE double of_line(const GatherTerms& terms, Index i) {
  return terms.scaling != nullptr ? terms.alpha * terms.scaling[i] : terms.alpha;
}

/// The factor of row i of x, in that line's result.
EIGENSCAPE_INLINE double of_own_row(const GatherTerms& terms, Index i) {
  const double factor =
      terms.diagonal != nullptr ? terms.beta + terms.of_diagonal * terms.diagonal[i] : terms.beta;
  return terms.scaling != nullptr ? factor / terms.scaling[i] : factor;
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
