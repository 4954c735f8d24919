#include "backend/cuda/launch.cuh"

namespace eigenscape::detail::gpu {
namespace {

/// A thread reads for this many columns before it writes, to keep more loads in flight.
constexpr int columns_each = 4;

template <class N, class Formula>
__global__ void assign_entries(Grid<N> Y, Index row_blocks, Formula formula) {
  const Index i = blockIdx.x % row_blocks * usual_threads + threadIdx.x;
  const Index first = blockIdx.x / row_blocks * columns_each;
  if (i >= Y.rows) {
    return;
  }
  N results[columns_each];
#pragma unroll
  for (int j = 0; j < columns_each; ++j) {
    results[j] = first + j < Y.cols ? formula(i, first + j) : N(0);
  }
#pragma unroll
  for (int j = 0; j < columns_each; ++j) {
    if (first + j < Y.cols) {
      Y(i, first + j) = results[j];
    }
  }
}

/// Y(i, j) ← formula(i, j).
template <class N, class Formula>
void assign(const Gpu& gpu, Grid<N> Y, Formula formula) {
  const Index row_blocks = pieces_of(Y.rows, usual_threads);
  launch(gpu, assign_entries<N, Formula>, {row_blocks * pieces_of(Y.cols, columns_each)}, Y,
         row_blocks, formula);
}

/// With one thread for each entry, so that a contiguous row-major block is written in order.
template <class N>
void pack_rows(const Gpu& gpu, Grid<N> to, Grid<const N> from) {
  const auto width = static_cast<unsigned>(to.cols);
  const unsigned rows_each = usual_threads / width;
  for_each_index(gpu, to.rows * to.cols, [=] __device__(Index p) {
    const Index i = Index{blockIdx.x} * rows_each + threadIdx.x / width;
    const Index j = threadIdx.x % width;
    to.data[p] = j < from.cols ? from(i, j) : N(0);
  });
}

/// The most terms that one thread adds up. More are summed in a tree.
constexpr Index terms_each = 64;

/// Entry p of terms [from, to), each of which has `size` entries.
template <class N>
__device__ Widened<N> sum_of_terms(const N* terms, Index size, Index p, Index from, Index to) {
  Widened<N> sum = 0;
#pragma unroll 8
  for (Index term = from; term < to; ++term) {
    sum += Widened<N>(terms[p + term * size]);
  }
  return sum;
}

/// Fewer terms, with the same sum.
template <class T>
Terms<T> folded(const Gpu& gpu, const Terms<T>& terms) {
  using N = Native<T>;
  const Index count = terms.count;
  const Index size = terms.first.rows * terms.first.cols;
  Terms<T> fewer =
      allocate_terms<T>(gpu, pieces_of(count, terms_each), terms.first.rows, terms.first.cols,
                        terms.first.row_stride != 1 ? Order::row_major : Order::column_major);
  fewer.is_conjugate = terms.is_conjugate;
  const N* from = native(terms.first.data);
  N* to = native(fewer.first.data);
  for_each_index(gpu, fewer.count * size, [=] __device__(Index p) {
    const Index first = p / size * terms_each;
    to[p] = N(sum_of_terms(from, size, p % size, first, std::min(first + terms_each, count)));
  });
  return fewer;
}

}  // namespace

template <Scalar T>
void Elementwise<T>::copy(const Gpu& gpu, Block<T> to, ConstBlock<T> from, bool conjugates) {
  using N = Native<T>;
  const auto x = native(from);
  if (!conjugates && to.cols > 1 && to.col_stride == 1 && to.row_stride == to.cols &&
      usual_threads % to.cols == 0) {
    return pack_rows(gpu, native(to), x);
  }
  assign(gpu, native(to), [=] __device__(Index i, Index j) {
    return j < x.cols ? conjugated(x(i, j), conjugates) : N(0);
  });
}

template <Scalar T>
void Elementwise<T>::fill_random(const Gpu& gpu, Block<T> X, RandomColumns source,
                                 Index first_row) {
  using N = Native<T>;
  assign(gpu, native(X),
         [=] __device__(Index i, Index j) { return RandomColumn(source, j).at<N>(first_row + i); });
}

template <Scalar T>
void Elementwise<T>::fill_identity(const Gpu& gpu, Block<T> X, Index shift) {
  using N = Native<T>;
  assign(gpu, native(X), [=] __device__(Index i, Index j) { return N(i == j + shift ? 1 : 0); });
}

template <Scalar T>
void Elementwise<T>::add_scaled(const Gpu& gpu, Block<T> Y, ConstBlock<T> X, const double* a,
                                const double* b) {
  using R = Real<T>;
  const auto x = native(X);
  const auto y = native(Y);
  assign(gpu, y, [=] __device__(Index i, Index j) {
    const auto of_y = static_cast<R>(b[j]);
    const auto term = static_cast<R>(a[j]) * x(i, j);
    return of_y == 0 ? term : term + of_y * y(i, j);
  });
}

template <Scalar T>
void Elementwise<T>::scale_columns(const Gpu& gpu, Block<T> X, const Wide<T>* factors) {
  using N = Native<T>;
  const auto x = native(X);
  const auto* by = native(factors);
  assign(gpu, x, [=] __device__(Index i, Index j) { return N(by[j] * Widened<N>(x(i, j))); });
}

template <Scalar T>
void Elementwise<T>::scale_rows(const Gpu& gpu, Block<T> X, const Real<T>* factors) {
  const auto x = native(X);
  assign(gpu, x, [=] __device__(Index i, Index j) { return factors[i] * x(i, j); });
}

template <Scalar T>
void Elementwise<T>::add_up(const Gpu& gpu, const Terms<T>& terms, ConstBlock<T> X, Block<T> Y,
                            Fusion fusion) {
  if (terms.count > terms_each) {
    return add_up(gpu, folded(gpu, terms), X, Y, fusion);
  }
  using N = Native<T>;
  const auto first = native(terms.first);
  const auto x = native(X);
  const auto y = native(Y);
  const Index count = terms.count;
  const Index size = Y.rows * Y.cols;
  const bool conjugates = terms.is_conjugate;
  const bool by_rows = first.row_stride != 1;
  for_each_index(gpu, size, [=] __device__(Index p) {
    const Widened<N> sum = sum_of_terms<N>(first.data, size, p, 0, count);
    const Index i = by_rows ? p / y.cols : p % y.rows;
    const Index j = by_rows ? p % y.cols : p / y.rows;
    y(i, j) = fused<N>(fusion, conjugated(sum, conjugates), &x(i, j), &y(i, j));
  });
}

#define INSTANTIATE(T) template struct Elementwise<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail::gpu
