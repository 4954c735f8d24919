// Sparse kernels. A row of the block is summed in registers, in double precision.
#pragma once

#include "backend/cpu/kernels/block_row.hpp"
#include "backend/cpu/kernels/carry.hpp"

namespace eigenscape::detail {
namespace {

inline constexpr Index entries_prefetched = 32;
inline constexpr Index entries_streamed = 256;

/// The processor falls behind in fetching the matrix while it waits for rows of the block.
template <bool has_values, class T, class I>
EIGENSCAPE_INLINE void fetch_entries(const SparseJob<T, I>& job, Index p) {
  __builtin_prefetch(job.indices + p + entries_streamed);
  if constexpr (has_values) {
    __builtin_prefetch(job.values + p + entries_streamed);
  }
}

/// Entries [p, end), of which there is at least one, in two runs.
template <int width, bool has_values, class T, class I>
EIGENSCAPE_INLINE Row<T, width> entries_times_block(const SparseJob<T, I>& job, Index p,
                                                    Index end) {
  const auto term = [&](Index q) __attribute__((always_inline)) {
    const auto row = load_row<width>(job.x, job.indices[q]);
    return has_values ? times_entry(job.values + q, job.conjugate, row) : row;
  };
  const auto fetch_row = [&](Index q) __attribute__((always_inline)) {
    __builtin_prefetch(job.x + Index{job.indices[q + entries_prefetched]} * width);
  };
  fetch_entries<has_values>(job, p);
  // The parity of a line's length is a coin toss, so it is multiplied in rather than branched on.
  const Index parity = (end - p) & 1;
  Row<T, width> even{};
  Row<T, width> odd = static_cast<double>(parity) * term(p);
  if (end + entries_prefetched < job.prefetch_end) {
    fetch_row(p);
    for (p += parity; p < end; p += 2) {
      fetch_entries<has_values>(job, p);
      fetch_row(p);
      fetch_row(p + 1);
      even += term(p);
      odd += term(p + 1);
    }
  } else {
    for (p += parity; p < end; p += 2) {
      even += term(p);
      odd += term(p + 1);
    }
  }
  return even + odd;
}

inline constexpr Index longest_stretch = 2 * product_run;

/// Out of line, so that it takes no registers from the loop over short lines.
template <int width, bool has_values, class T, class I>
__attribute__((noinline)) Row<T, width> stretches_times_block(const SparseJob<T, I> job, Index p,
                                                              Index end) {
  Row<T, width> recent{};
  Row<T, width> total{};
  for (; p < end; p += longest_stretch) {
    const Index stop = p + longest_stretch < end ? p + longest_stretch : end;
    recent += entries_times_block<width, has_values>(job, p, stop);
    EIGENSCAPE_UNROLL for (int r = 0; r < Row<T, width>::count; ++r) {
      carry_over(recent.at[r], total.at[r]);
    }
  }
  return total + recent;
}

template <int width, bool has_values = true, class T, class I>
EIGENSCAPE_INLINE Row<T, width> line_times_block(const SparseJob<T, I>& job, Index line) {
  const Index p = job.offsets[line];
  const Index end = job.offsets[line + 1];
  if (p == end) {
    return Row<T, width>{};
  }
  // Sums in double precision are accurate enough for floats.
  if constexpr (std::same_as<T, Wide<T>>) {
    if (end - p > longest_stretch) [[unlikely]] {
      return stretches_times_block<width, has_values>(job, p, end);
    }
  }
  return entries_times_block<width, has_values>(job, p, end);
}

template <int width, class T, class I>
EIGENSCAPE_INLINE void add_line_adjoint(const SparseJob<T, I>& job, Index line, Row<T, width> row,
                                        Wide<T>* y) {
  const auto add = [&](Index p) __attribute__((always_inline)) {
    const Index target = job.indices[p];
    const auto term = times_entry(job.values + p, !job.conjugate, row);
    store_row<width>(y, target, load_row<width>(y, target) + term);
  };
  Index p = job.offsets[line];
  const Index end = job.offsets[line + 1];
  for (; p + 4 <= end; p += 4) {
    fetch_entries<true>(job, p);
    EIGENSCAPE_UNROLL for (Index q = 0; q < 4; ++q) { add(p + q); }
  }
  for (; p < end; ++p) {
    add(p);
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

template <int width, bool has_values, class T, class I>
void gather_lines(const SparseJob<T, I> job, T* y, const GatherTerms terms) {
  for (Index i = job.first; i < job.last; ++i) {
    auto row = of_line(terms, i) * line_times_block<width, has_values>(job, i);
    if (terms.beta != 0 || terms.diagonal != nullptr) {
      row += of_own_row(terms, i) * load_row<width>(job.x, i);
    }
    if (terms.gamma != 0) {
      row += terms.gamma * load_row<width>(y, i - job.first);
    }
    store_row<width>(y, i - job.first, row);
  }
}

template <class T, class I>
void sparse_gather(const SparseJob<T, I>& job, T* y, const GatherTerms& terms) {
  with_width(job.width, [&]<int width>(Constant<width>) {
    job.values != nullptr ? gather_lines<width, true>(job, y, terms)
                          : gather_lines<width, is_complex<T>>(job, y, terms);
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
      add_line_adjoint<width>(job, i, weight * line_times_block<width>(job, i), y);
    }
  });
}

}  // namespace
}  // namespace eigenscape::detail
