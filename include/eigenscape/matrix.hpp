#pragma once

#include <cstddef>
#include <type_traits>
#include <vector>

#include "eigenscape/scalar.hpp"

namespace eigenscape {

enum class Order { column_major, row_major };

/// A dense matrix in someone else's memory. Strides count elements.
template <class T>
struct View {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 1;
  Index col_stride = rows;

  T& operator()(Index i, Index j) const { return data[i * row_stride + j * col_stride]; }

  [[nodiscard]] View columns(Index first, Index count) const {
    return {data + first * col_stride, rows, count, row_stride, col_stride};
  }

  [[nodiscard]] View transposed() const { return {data, cols, rows, col_stride, row_stride}; }

  template <std::same_as<const T> Const>
  operator View<Const>() const {
    return {data, rows, cols, row_stride, col_stride};
  }
};

template <class T>
using MatrixRef = View<const T>;

/// A dense column-major matrix that owns its entries. They start as zeros.
template <Scalar T>
class Matrix {
 public:
  Matrix() = default;
  Matrix(Index rows, Index cols)
      : rows_(rows), cols_(cols), entries_(static_cast<std::size_t>(rows * cols)) {}

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] T* data() { return entries_.data(); }
  [[nodiscard]] const T* data() const { return entries_.data(); }

  T& operator()(Index i, Index j) { return data()[i + j * rows_]; }
  const T& operator()(Index i, Index j) const { return data()[i + j * rows_]; }

  [[nodiscard]] View<T> view() { return {data(), rows_, cols_}; }
  [[nodiscard]] MatrixRef<T> view() const { return {data(), rows_, cols_}; }
  operator MatrixRef<T>() const { return view(); }

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  std::vector<T> entries_;
};

}  // namespace eigenscape
