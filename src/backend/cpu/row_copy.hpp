// Moving a few rows of a block between layouts.
#pragma once

#include "backend/backend.hpp"
#include "backend/cpu/cpu.hpp"

namespace eigenscape::detail {

template <class T>
View<T> row_range(View<T> X, Range rows) {
  return {X.data + rows.first * X.row_stride, rows.size(), X.cols, X.row_stride, X.col_stride};
}

/// With the width fixed, the compiler turns these transpositions into shuffles.
template <Index width, class T>
bool transpose_rows(Block<T> to, ConstBlock<T> from) {
  const auto is_packed = [](auto X) { return X.row_stride == width && X.col_stride == 1; };
  T* __restrict target = to.data;
  const T* __restrict source = from.data;
  if (to.cols == width && is_packed(to) && from.row_stride == 1) {
    for (Index i = 0; i < to.rows; ++i) {
      for (Index j = 0; j < width; ++j) {
        target[i * width + j] = source[i + j * from.col_stride];
      }
    }
    return true;
  }
  if (to.cols == width && is_packed(from) && to.row_stride == 1) {
    for (Index j = 0; j < width; ++j) {
      for (Index i = 0; i < to.rows; ++i) {
        target[i + j * to.col_stride] = source[i * width + j];
      }
    }
    return true;
  }
  return false;
}

template <class T>
void copy_rows(Block<T> to, ConstBlock<T> from) {
  if (to.row_stride == 1 && from.row_stride == 1) {
    for (Index j = 0; j < to.cols; ++j) {
      std::copy_n(from.data + j * from.col_stride, to.rows, to.data + j * to.col_stride);
    }
  } else if (to.col_stride == 1 && from.col_stride == 1 && to.row_stride == to.cols &&
             from.row_stride == to.cols) {
    std::copy_n(from.data, to.rows * to.cols, to.data);
  } else if (!transpose_rows<2, T>(to, from) && !transpose_rows<4, T>(to, from) &&
             !transpose_rows<8, T>(to, from)) {
    for (Index j = 0; j < to.cols; ++j) {
      for (Index i = 0; i < to.rows; ++i) {
        to(i, j) = from(i, j);
      }
    }
  }
}

/// Y ← α product(i, j) + βX + γY, in parallel.
template <class T, class ProductEntry>
void store_fused(const Cpu& cpu, ConstBlock<T> X, Block<T> Y, Fusion fusion, ProductEntry product) {
  for_rows(cpu, Y.rows, 2 * Y.cols, [&](Range rows) {
    for (Index j = 0; j < Y.cols; ++j) {
      for (Index i = rows.first; i < rows.last; ++i) {
        Wide<T> sum = fusion.alpha * product(i, j);
        if (fusion.beta != 0) {
          sum += fusion.beta * Wide<T>(X(i, j));
        }
        if (fusion.gamma != 0) {
          sum += fusion.gamma * Wide<T>(Y(i, j));
        }
        Y(i, j) = static_cast<T>(sum);
      }
    }
  });
}

}  // namespace eigenscape::detail
