// Inner products and combinations of a few tall columns. The host adds up the blocks' sums.
#include <functional>

#include "backend/cuda/launch.cuh"
#include "core/long_sum.hpp"

namespace eigenscape::detail::gpu {
namespace {

constexpr int usual_warps = usual_threads / warp_size;
constexpr int tile_height = 8;
constexpr int tile_width = 4;
constexpr int tile_size = tile_height * tile_width;

/// Into how many parts to cut the rows for each of `jobs` sums. Threads have few terms each, so
/// that the sums stay accurate.
Index parts_for(const Gpu& gpu, Index rows, Index jobs, Index blocks_per_processor) {
  const Index filling = blocks_per_processor * gpu.card().processors / std::max<Index>(jobs, 1);
  return std::max({Index{1}, std::min(filling, pieces_of(rows, 2 * Index{usual_threads})),
                   pieces_of(rows, usual_threads * longest_run)});
}

/// The block's sum of value number threadIdx.x, for threads below `count`.
template <int count, class W>
__device__ W sum_over_block(W (&values)[count]) {
  __shared__ W of_warps[usual_warps][count];
  const W sum = sum_over_warp(values);
  if (threadIdx.x % warp_size < count) {
    of_warps[threadIdx.x / warp_size][threadIdx.x % warp_size] = sum;
  }
  __syncthreads();
  W total = 0;
  for (const auto& sums : of_warps) {
    total += sums[threadIdx.x % count];
  }
  return total;
}

template <class N>
__global__ void __launch_bounds__(usual_threads, sizeof(N) > 8 ? 1 : 2)
    inner_tiles(Grid<const N> A, Grid<const N> B, Index tiles_down, Index tiles, Index parts,
                Widened<N>* sums) {
  const Index top = blockIdx.x % tiles % tiles_down * tile_height;
  const Index left = blockIdx.x % tiles / tiles_down * tile_width;
  const N* a = A.data + top * A.col_stride;
  const N* b = B.data + left * B.col_stride;
  N tile[tile_size] = {};
  for (Index i = blockIdx.x / tiles * usual_threads + threadIdx.x; i < A.rows;
       i += parts * usual_threads) {
    N from_a[tile_height];
    N from_b[tile_width];
#pragma unroll
    for (int p = 0; p < tile_height; ++p) {
      from_a[p] = top + p < A.cols ? a[i + p * A.col_stride] : N(0);
    }
#pragma unroll
    for (int q = 0; q < tile_width; ++q) {
      from_b[q] = left + q < B.cols ? b[i + q * B.col_stride] : N(0);
    }
#pragma unroll
    for (int t = 0; t < tile_size; ++t) {
      tile[t] += conjugated(from_a[t % tile_height]) * from_b[t / tile_height];
    }
  }
  Widened<N> wide[tile_size];
#pragma unroll
  for (int t = 0; t < tile_size; ++t) {
    wide[t] = Widened<N>(tile[t]);
  }
  const Widened<N> total = sum_over_block(wide);
  if (threadIdx.x < tile_size) {
    sums[Index{blockIdx.x} * tile_size + threadIdx.x] = total;
  }
}

template <class N>
__global__ void column_products(Grid<const N> A, Grid<const N> B, Index parts, double* sums) {
  const Index j = blockIdx.x / parts;
  double sum[1] = {};
#pragma unroll 4
  for (Index i = blockIdx.x % parts * usual_threads + threadIdx.x; i < A.rows;
       i += parts * usual_threads) {
    sum[0] += parts_of(conjugated(Widened<N>(A(i, j))) * Widened<N>(B(i, j))).re;
  }
  const double total = sum_over_block(sum);
  if (threadIdx.x == 0) {
    sums[blockIdx.x] = total;
  }
}

struct Candidate {
  double size;
  Index row;
  double re;
  double im;

  [[nodiscard]] __host__ __device__ bool beats(const Candidate& other) const {
    return size > other.size || (size == other.size && row < other.row);
  }
};

template <class N>
__global__ void find_largest(Grid<const N> X, const double* caps, Index parts, Candidate* found) {
  __shared__ Candidate of_threads[usual_threads];
  const Index j = blockIdx.x / parts;
  const double cap = fmin(caps[j], std::numeric_limits<double>::max());
  Candidate best{-1, 0, 0, 0};
#pragma unroll 4
  for (Index i = blockIdx.x % parts * usual_threads + threadIdx.x; i < X.rows;
       i += parts * usual_threads) {
    const Complex<double> z = parts_of(X(i, j));
    const double modulus = is_complex<N> ? hypot(z.re, z.im) : fabs(z.re);
    const double size = isfinite(z.re) && isfinite(z.im) ? fmin(modulus, cap) : HUGE_VAL;
    best = size > best.size ? Candidate{size, i, z.re, z.im} : best;
  }
  of_threads[threadIdx.x] = best;
  for (unsigned half = usual_threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half && of_threads[threadIdx.x + half].beats(of_threads[threadIdx.x])) {
      of_threads[threadIdx.x] = of_threads[threadIdx.x + half];
    }
  }
  if (threadIdx.x == 0) {
    found[blockIdx.x] = of_threads[0];
  }
}

/// A thread has read all of its row before it writes any of it.
template <class N, int width>
__global__ void combine_rows(Grid<N> Y, Grid<const N> A, const N* __restrict__ C, bool adds) {
  constexpr int batch = 8;
  const Index i = thread_number();
  if (i >= Y.rows) {
    return;
  }
  N sums[width];
#pragma unroll
  for (int j = 0; j < width; ++j) {
    sums[j] = adds && j < Y.cols ? Y(i, j) : N(0);
  }
  for (Index first = 0; first < A.cols; first += batch) {
    N row[batch];
#pragma unroll
    for (int p = 0; p < batch; ++p) {
      row[p] = first + p < A.cols ? A(i, first + p) : N(0);
    }
#pragma unroll
    for (int p = 0; p < batch; ++p) {
#pragma unroll
      for (int j = 0; j < width; ++j) {
        if (first + p < A.cols && j < Y.cols) {
          sums[j] += row[p] * C[first + p + j * A.cols];
        }
      }
    }
  }
#pragma unroll
  for (int j = 0; j < width; ++j) {
    if (j < Y.cols) {
      Y(i, j) = sums[j];
    }
  }
}

}  // namespace

template <Scalar T>
Small<T> Narrow<T>::inner(const Gpu& gpu, ConstBlock<T> A, ConstBlock<T> B) {
  const Index tiles_down = pieces_of(A.cols, tile_height);
  const Index tiles = tiles_down * pieces_of(B.cols, tile_width);
  const Index parts = parts_for(gpu, A.rows, tiles, 2);
  const auto sums = gpu.allocate<Wide<T>>(tile_size * tiles * parts);
  launch(gpu, inner_tiles<Native<T>>, {tiles * parts}, native(A), native(B), tiles_down, tiles,
         parts, native(sums.data));
  const std::vector<Wide<T>> of_blocks = gpu.fetch<Wide<T>>(sums);
  Small<T> C(A.cols, B.cols);
  for (Index j = 0; j < B.cols; ++j) {
    for (Index i = 0; i < A.cols; ++i) {
      const Index tile = i / tile_height + j / tile_width * tiles_down;
      const Index within = i % tile_height + j % tile_width * tile_height;
      LongSum<Wide<T>> sum;
      for (Index part = 0; part < parts; ++part) {
        sum += of_blocks[(part * tiles + tile) * tile_size + within];
      }
      C(i, j) = sum.value();
    }
  }
  return C;
}

template <Scalar T>
std::vector<double> Narrow<T>::column_inner(const Gpu& gpu, ConstBlock<T> A, ConstBlock<T> B) {
  const Index parts = parts_for(gpu, A.rows, A.cols, 8);
  const auto sums = gpu.allocate<double>(parts, A.cols);
  launch(gpu, column_products<Native<T>>, {parts * A.cols}, native(A), native(B), parts, sums.data);
  const std::vector<double> of_blocks = gpu.fetch<double>(sums);
  std::vector<double> totals(A.cols);
  for (Index j = 0; j < A.cols; ++j) {
    LongSum<double> sum;
    for (Index part = 0; part < parts; ++part) {
      sum += of_blocks[j * parts + part];
    }
    totals[j] = sum.value();
  }
  return totals;
}

template <Scalar T>
std::vector<Entry<T>> Narrow<T>::largest_entries(const Gpu& gpu, ConstBlock<T> X,
                                                 const double* caps) {
  const Index parts = parts_for(gpu, X.rows, X.cols, 8);
  const auto found = gpu.allocate<Candidate>(parts, X.cols);
  launch(gpu, find_largest<Native<T>>, {parts * X.cols}, native(X), caps, parts, found.data);
  const std::vector<Candidate> of_blocks = gpu.fetch<Candidate>(found);
  std::vector<Entry<T>> largest;
  for (auto first = of_blocks.begin(); first != of_blocks.end(); first += parts) {
    const Candidate best = *std::min_element(first, first + parts, std::mem_fn(&Candidate::beats));
    if constexpr (is_complex<T>) {
      largest.push_back({best.row, T(std::complex(best.re, best.im))});
    } else {
      largest.push_back({best.row, static_cast<T>(best.re)});
    }
  }
  return largest;
}

template <Scalar T>
void Narrow<T>::combine(const Gpu& gpu, Block<T> Y, ConstBlock<T> A, ConstBlock<T> C, bool adds) {
  using N = Native<T>;
  const auto kernel = Y.cols <= widest / 2 ? combine_rows<N, widest / 2> : combine_rows<N, widest>;
  launch(gpu, kernel, {pieces_of(Y.rows, usual_threads)}, native(Y), native(A), native(C.data),
         adds);
}

#define INSTANTIATE(T) template struct Narrow<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail::gpu
