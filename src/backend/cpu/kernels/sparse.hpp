// Sparse kernels. One row of the block is one vector, summed in double precision.
#pragma once

#include "backend/cpu/kernels/lanes.hpp"

namespace eigenscape::detail {
namespace {

inline constexpr Index entries_prefetched = 32;
inline constexpr Index entries_streamed = 256;

template <class T, int width>
using Row = Lanes<double, width * parts<T>>;

template <class To, class From>
EIGENSCAPE_INLINE To convert(From lanes) {
  if constexpr (std::is_floating_point_v<From>) {
    return static_cast<To>(lanes);
  } else {
    return __builtin_convertvector(lanes, To);
  }
}

template <int width, class T>
EIGENSCAPE_INLINE Row<T, width> load_row(const T* block, Index row) {
  return convert<Row<T, width>>(load<Lanes<Real<T>, width * parts<T>>>(block + row * width));
}

template <int width, class T>
EIGENSCAPE_INLINE void store_row(T* block, Index row, Row<T, width> lanes) {
  store(block + row * width, convert<Lanes<Real<T>, width * parts<T>>>(lanes));
}

template <class T, class V>
EIGENSCAPE_INLINE V times_entry(const T* entry, bool conjugate, V row) {
  const double real = reals(entry)[0];
  if constexpr (is_complex<T>) {
    const double imaginary = reals(entry)[1];
    return real * row + (conjugate ? -imaginary : imaginary) * times_i(row);
  } else {
    return real * row;
  }
}

/// A kernel that pauses between lines `streams` ahead itself, as the processor would fall behind.
template <int width, bool streams = false, bool has_values = true, class T, class I>
EIGENSCAPE_INLINE Row<T, width> line_times_block(const SparseJob<T, I>& job, Index line) {
  const auto term = [&](Index p) __attribute__((always_inline)) {
    const auto row = load_row<width>(job.x, job.indices[p]);
    return has_values ? times_entry(job.values + p, job.conjugate, row) : row;
  };
  Index p = job.offsets[line];
  const Index end = job.offsets[line + 1];
  if (p == end) {
    return Row<T, width>{};
  }
  // The parity of a line's length is a coin toss, so it is multiplied in rather than branched on.
  const Index parity = (end - p) & 1;
  Row<T, width> even{};
  Row<T, width> odd = static_cast<double>(parity) * term(p);
  p += parity;
  if (end + entries_prefetched < job.prefetch_end) {
    for (; p + 2 <= end; p += 2) {
      __builtin_prefetch(job.x + Index{job.indices[p + entries_prefetched]} * width);
      __builtin_prefetch(job.x + Index{job.indices[p + entries_prefetched + 1]} * width);
      even += term(p);
      odd += term(p + 1);
    }
  }
  for (; p + 2 <= end; p += 2) {
    if constexpr (streams) {
      __builtin_prefetch(job.values + p + entries_streamed);
      __builtin_prefetch(job.indices + p + entries_streamed);
    }
    even += term(p);
    odd += term(p + 1);
  }
  return even + odd;
}

template <int width, class T, class I>
EIGENSCAPE_INLINE void add_line_adjoint(const SparseJob<T, I>& job, Index line, Row<T, width> row,
                                        Wide<T>* y) {
  const Index end = job.offsets[line + 1];
  for (Index p = job.offsets[line]; p < end; ++p) {
    const Index target = job.indices[p];
    const auto term = times_entry(job.values + p, !job.conjugate, row);
    store_row<width>(y, target, load_row<width>(y, target) + term);
  }
}

template <class Visit>
EIGENSCAPE_INLINE void with_width(Index width, Visit visit) {
  switch (width) {
    case 1:
      return visit(Constant<1>{});
    case 2:
      return visit(Constant<2>{});
    case 4:
      return visit(Constant<4>{});
    default:
      return visit(Constant<8>{});
  }
}

// The job is copied below, so that the compiler knows that no store changes it.

template <class T, class I>
void sparse_gather(const SparseJob<T, I>& shared, T* y, double alpha, double beta, double gamma) {
  with_width(shared.width, [=]<int width>(Constant<width>) {
    const SparseJob<T, I> job = shared;
    for (Index i = job.first; i < job.last; ++i) {
      auto row = alpha * line_times_block<width>(job, i);
      if (beta != 0) {
        row += beta * load_row<width>(job.x, i);
      }
      if (gamma != 0) {
        row += gamma * load_row<width>(y, i - job.first);
      }
      store_row<width>(y, i - job.first, row);
    }
  });
}

inline void sum_neighbours(const SparseJob<double, std::int32_t>& shared, double* y) {
  with_width(shared.width, [=]<int width>(Constant<width>) {
    const SparseJob<double, std::int32_t> job = shared;
    for (Index i = job.first; i < job.last; ++i) {
      store_row<width>(y, i - job.first, line_times_block<width, false, false>(job, i));
    }
  });
}

template <class T, class I>
void sparse_scatter(const SparseJob<T, I>& shared, Wide<T>* y) {
  with_width(shared.width, [=]<int width>(Constant<width>) {
    const SparseJob<T, I> job = shared;
    for (Index i = job.first; i < job.last; ++i) {
      add_line_adjoint<width>(job, i, load_row<width>(job.x, i), y);
    }
  });
}

template <class T, class I>
void sparse_gram(const SparseJob<T, I>& shared, const Real<T>* weights, Wide<T>* y) {
  with_width(shared.width, [=]<int width>(Constant<width>) {
    const SparseJob<T, I> job = shared;
    for (Index i = job.first; i < job.last; ++i) {
      const double weight = weights != nullptr ? weights[i] : 1;
      add_line_adjoint<width>(job, i, weight * line_times_block<width, true>(job, i), y);
    }
  });
}

}  // namespace
}  // namespace eigenscape::detail
