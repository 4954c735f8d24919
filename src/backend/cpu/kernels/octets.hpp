// Sweeps over a few rows of blocks that have eight floats in a row.
#pragma once

#include "backend/cpu/kernels/block_row.hpp"

namespace eigenscape::detail {
namespace {

using Octet = Registers<octet, float>;

EIGENSCAPE_INLINE Octet lane_products(Octet a, const Octet& b) {
  EIGENSCAPE_UNROLL for (int r = 0; r < Octet::count; ++r) { a.at[r] *= b.at[r]; }
  return a;
}

EIGENSCAPE_INLINE void add_octet(double* totals, const Octet& sum) {
  float lanes[octet];
  store_reals(lanes, sum);
  for (int lane = 0; lane < octet; ++lane) {
    totals[lane] += lanes[lane];
  }
}

inline void combine_octets(const OctetJob& shared, const float* of_y, const float* of_x,
                           double* products) {
  const OctetJob job = shared;
  const auto a = load_reals<Octet>(of_y);
  const auto b = load_reals<Octet>(of_x);
  const auto row = [&](Index i) __attribute__((always_inline)) {
    store_reals(job.y + i * octet, lane_products(a, load_reals<Octet>(job.y + i * octet)) +
                                       lane_products(b, load_reals<Octet>(job.x + i * octet)));
    return lane_products(load_reals<Octet>(job.y + i * octet),
                         load_reals<Octet>(job.z + i * octet));
  };
  Octet even{};
  Octet odd = job.rows % 2 == 1 ? row(job.rows - 1) : Octet{};
  for (Index i = 1; i < job.rows; i += 2) {
    even += row(i - 1);
    odd += row(i);
  }
  add_octet(products, even + odd);
}

inline void dot_octets(Columns<const float> vectors, const float* y, Index rows, double* dots) {
  Octet sums[octet_group]{};
  for (Index i = 0; i < rows; ++i) {
    const auto row = load_reals<Octet>(y + i * octet);
    EIGENSCAPE_UNROLL for (int j = 0; j < octet_group; ++j) {
      sums[j] += vectors.data[i + j * vectors.stride] * row;
    }
  }
  for (Index j = 0; j < octet_group; ++j) {
    add_octet(dots + j * octet, sums[j]);
  }
}

inline void update_octets(Columns<const float> vectors, const float* c, Index rows, float* y) {
  Octet factors[octet_group];
  for (Index j = 0; j < octet_group; ++j) {
    factors[j] = load_reals<Octet>(c + j * octet);
  }
  for (Index i = 0; i < rows; ++i) {
    auto row = load_reals<Octet>(y + i * octet);
    EIGENSCAPE_UNROLL for (int j = 0; j < octet_group; ++j) {
      row += vectors.data[i + j * vectors.stride] * factors[j];
    }
    store_reals(y + i * octet, row);
  }
}

}  // namespace
}  // namespace eigenscape::detail
