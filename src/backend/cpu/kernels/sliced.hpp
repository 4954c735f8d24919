// Products with slices of eight rows. The rows' sums are independent, so the processor overlaps
// them, and it guesses where a slice ends as its neighbours are as long.
#pragma once

#include "backend/cpu/kernels/block_row.hpp"
#include "backend/cpu/kernels/carry.hpp"

namespace eigenscape::detail {
namespace {

/// T is real, and the sums are of type R.
template <class T, class R, int width, bool has_values>
struct SliceReader {
  using Sum = Registers<width, R>;

  const std::int32_t* index;
  const T* value;
  const T* x;

  [[nodiscard]] EIGENSCAPE_INLINE Sum term(Index place, Index column) const {
    const Sum row = load_reals<Sum>(x + column * width);
    if constexpr (has_values) {
      return static_cast<R>(value[place]) * row;
    } else {
      return row;
    }
  }

  EIGENSCAPE_INLINE void skip(Index indices, Index values) {
    index += indices;
    if constexpr (has_values) {
      value += values;
    }
  }

  /// The next `length` entries of each row.
  template <bool is_banded>
  EIGENSCAPE_INLINE void add_columns(Index length, Sum* sums) {
    constexpr Index ahead = 256;
    Sum recent[slice_height]{};
    for (; length > 0; --length) {
      __builtin_prefetch(index + ahead);
      if constexpr (has_values) {
        __builtin_prefetch(value + ahead);
      }
      EIGENSCAPE_UNROLL for (int r = 0; r < slice_height; ++r) {
        recent[r] += term(r, is_banded ? Index{index[0]} + r : index[r]);
      }
      skip(is_banded ? 1 : slice_height, slice_height);
    }
    EIGENSCAPE_UNROLL for (int r = 0; r < slice_height; ++r) { sums[r] = recent[r]; }
  }

  /// What one row has beyond the slice's length.
  EIGENSCAPE_INLINE void add_tail(Sum& total) {
    Sum recent{};
    for (Index left = *index++; left > 0;) {
      const Index length = left < 2 * product_run ? left : 2 * product_run;
      Sum even{};
      Sum odd{};
      for (Index p = 1; p < length; p += 2) {
        even += term(p - 1, index[p - 1]);
        odd += term(p, index[p]);
      }
      if (length % 2 == 1) {
        even += term(length - 1, index[length - 1]);
      }
      recent += even + odd;
      EIGENSCAPE_UNROLL for (int r = 0; r < Sum::count; ++r) {
        carry_over(recent.at[r], total.at[r]);
      }
      skip(length, length);
      left -= length;
    }
  }
};

template <class R, int width, bool has_values, class T>
void gather_slices(const SlicedJob<T> job, T* y, const GatherTerms terms) {
  using Reader = SliceReader<T, R, width, has_values>;
  using Sum = typename Reader::Sum;
  const bool reads_x = terms.beta != 0 || terms.diagonal != nullptr;
  const bool is_plain = !reads_x && terms.gamma == 0 && terms.scaling == nullptr;
  for (Reader reader{job.stream, job.values, job.x}; reader.index != job.stream_end;) {
    const std::int32_t kind = reader.index[0];
    const Index length = reader.index[1];
    const Index height = kind < 0 ? slice_height : kind;
    const std::int32_t* rows = reader.index + 2;
    Sum sums[slice_height];
    reader.index = rows + height;
    if (kind == banded_slice) {
      reader.template add_columns<true>(length, sums);
    } else {
      reader.template add_columns<false>(length, sums);
    }
    for (Index r = 0; r < kind; ++r) {
      reader.add_tail(sums[r]);
    }
    if (is_plain) {
      for (Index r = 0; r < height; ++r) {
        store_reals(y + (rows[r] - job.first) * width, static_cast<R>(terms.alpha) * sums[r]);
      }
      continue;
    }
    for (Index r = 0; r < height; ++r) {
      const Index i = rows[r];
      T* target = y + (i - job.first) * width;
      Sum row = static_cast<R>(of_line(terms, i)) * sums[r];
      if (reads_x) {
        row += static_cast<R>(of_own_row(terms, i)) * load_reals<Sum>(job.x + i * width);
      }
      if (terms.gamma != 0) {
        row += static_cast<R>(terms.gamma) * load_reals<Sum>(target);
      }
      store_reals(target, row);
    }
  }
}

template <class R, int width, class T>
void gather_slices(const SlicedJob<T>& job, T* y, const GatherTerms& terms) {
  job.values != nullptr ? gather_slices<R, width, true>(job, y, terms)
                        : gather_slices<R, width, false>(job, y, terms);
}

template <class T>
void sliced_gather(const SlicedJob<T>& job, T* y, const GatherTerms& terms) {
  if (job.width == 1) {
    gather_slices<double, 1>(job, y, terms);
  } else if (job.width == 2) {
    gather_slices<double, 2>(job, y, terms);
  } else if (job.width == 4) {
    gather_slices<double, 4>(job, y, terms);
  } else if constexpr (std::same_as<T, float>) {
    gather_slices<float, octet>(job, y, terms);
  }
}

}  // namespace
}  // namespace eigenscape::detail
