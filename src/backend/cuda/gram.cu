// S diag(weights) SᴴX for one or two vectors, reading S once. A column of S is too long for one
// processor to hold beside X and the sums, so a cluster of them shares it.
#include <utility>

#include "backend/cuda/instructions.cuh"
#include "backend/cuda/launch.cuh"
#include "core/long_sum.hpp"

namespace eigenscape::detail::gpu {
namespace {

constexpr int gram_threads = 512;
constexpr int gram_width = 2;
constexpr int columns_at_once = 4;
constexpr int dots_at_once = columns_at_once * gram_width;
constexpr int stages = 2;
constexpr int largest_cluster = 8;
/// Fewer columns than this do not repay the launch.
constexpr Index least_columns = 2048;
/// For one cluster. Those that it takes at once are summed apart, and so count as one term.
constexpr Index most_columns = columns_at_once * longest_run;

/// The rows of S that one thread looks after: as many as its registers hold.
template <class N>
constexpr int rows_each = 40 / sizeof(N);

template <class N>
struct Staging {
  N entries[stages][columns_at_once][rows_each<N>][gram_threads];
  N of_warps[gram_threads / warp_size][dots_at_once];
  N of_blocks[2][largest_cluster][dots_at_once];
};

template <class N, class R>
__global__ void __launch_bounds__(gram_threads, 1)
    gram_pass(Grid<const N> S, const R* weights, Grid<const N> X, unsigned cluster, Index share,
              N* terms) {
  auto& staging = *static_cast<Staging<N>*>(shared_memory());
  const unsigned rank = blockIdx.x % cluster;
  const Index term = blockIdx.x / cluster;
  const Index first = term * share;
  const Index last = std::min(S.cols, first + share);
  const Index top = Index{rank} * gram_threads + threadIdx.x;
  const Index step = Index{cluster} * gram_threads;

  N x[rows_each<N>][gram_width];
  N y[rows_each<N>][gram_width] = {};
#pragma unroll
  for (int r = 0; r < rows_each<N>; ++r) {
#pragma unroll
    for (int v = 0; v < gram_width; ++v) {
      x[r][v] = top + r * step < S.rows && v < X.cols ? X(top + r * step, v) : N(0);
    }
  }
  // Each thread stages its own entries, so it need not wait for any other's.
  const auto request = [&](Index left, int stage) {
#pragma unroll
    for (int c = 0; c < columns_at_once; ++c) {
      const N* column = S.data + (left + c) * S.col_stride + top;
#pragma unroll
      for (int r = 0; r < rows_each<N>; ++r) {
        N& place = staging.entries[stage][c][r][threadIdx.x];
        if (left + c < last && top + r * step < S.rows) {
          __pipeline_memcpy_async(&place, column + r * step, sizeof(N));
        } else {
          place = 0;
        }
      }
    }
    __pipeline_commit();
  };
  for (int stage = 0; stage < stages; ++stage) {
    request(first + Index{stage} * columns_at_once, stage);
  }
  wait_for_cluster();

  int stage = 0;
  for (Index left = first; left < last; left += columns_at_once, stage = 1 - stage) {
    const unsigned mine = threadIdx.x % dots_at_once;
    const Index column = left + mine / gram_width;
    const R weight = weights != nullptr && column < last ? weights[column] : 1;
    __pipeline_wait_prior(stages - 1);
    N entries[columns_at_once][rows_each<N>];
    N dots[dots_at_once] = {};
#pragma unroll
    for (int c = 0; c < columns_at_once; ++c) {
#pragma unroll
      for (int r = 0; r < rows_each<N>; ++r) {
        entries[c][r] = staging.entries[stage][c][r][threadIdx.x];
#pragma unroll
        for (int v = 0; v < gram_width; ++v) {
          dots[c * gram_width + v] += conjugated(entries[c][r]) * x[r][v];
        }
      }
    }
    const N of_warp = sum_over_warp(dots);
    if (threadIdx.x % warp_size < dots_at_once) {
      staging.of_warps[threadIdx.x / warp_size][mine] = of_warp;
    }
    __syncthreads();
    if (threadIdx.x < cluster * dots_at_once) {
      N sum = 0;
      for (const auto& sums : staging.of_warps) {
        sum += sums[mine];
      }
      *in_block(&staging.of_blocks[stage][rank][mine], threadIdx.x / dots_at_once) = weight * sum;
    }
    wait_for_cluster();
    request(left + Index{stages} * columns_at_once, stage);
    N total = 0;
    for (unsigned other = 0; other < cluster; ++other) {
      total += staging.of_blocks[stage][other][mine];
    }
#pragma unroll
    for (int v = 0; v < gram_width; ++v) {
      N factors[columns_at_once];
#pragma unroll
      for (int c = 0; c < columns_at_once; ++c) {
        factors[c] = from_partner(total, static_cast<int>(mine) ^ (c * gram_width + v));
      }
#pragma unroll
      for (int r = 0; r < rows_each<N>; ++r) {
        N recent = entries[0][r] * factors[0];
#pragma unroll
        for (int c = 1; c < columns_at_once; ++c) {
          recent += entries[c][r] * factors[c];
        }
        y[r][v] += recent;
      }
    }
  }
#pragma unroll
  for (int r = 0; r < rows_each<N>; ++r) {
#pragma unroll
    for (int v = 0; v < gram_width; ++v) {
      if (top + r * step < S.rows && v < X.cols) {
        terms[(term * X.cols + v) * S.rows + top + r * step] = y[r][v];
      }
    }
  }
}

}  // namespace

template <Scalar T>
std::optional<Terms<T>> gram_product(const Gpu& gpu, ConstBlock<T> S, const Real<T>* weights,
                                     ConstBlock<T> X) {
  using N = Native<T>;
  const auto kernel = gram_pass<N, Real<T>>;
  constexpr Index block_rows = Index{gram_threads} * rows_each<N>;
  const auto cluster =
      static_cast<unsigned>(std::min<Index>(pieces_of(S.rows, block_rows), largest_cluster + 1));
  const Gpu::Scope scope(gpu);
  int shared_bytes = 0;
  check(
      cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu.number()));
  if (X.cols > gram_width || cluster > largest_cluster || 2 * S.rows < block_rows ||
      S.cols < least_columns || std::cmp_less(shared_bytes, sizeof(Staging<N>)) ||
      built_for(gpu, kernel) < 90) {
    return std::nullopt;
  }
  check(cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel),
                             cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Staging<N>)));
  cudaLaunchAttribute clustered{};
  clustered.id = cudaLaunchAttributeClusterDimension;
  clustered.val.clusterDim = {cluster, 1, 1};
  cudaLaunchConfig_t config{dim3(cluster), dim3(gram_threads), sizeof(Staging<N>),
                            gpu.stream(),  &clustered,         1};
  int at_once = 0;
  check(cudaOccupancyMaxActiveClusters(&at_once, kernel, &config));
  if (at_once == 0) {
    return std::nullopt;
  }
  const Index share = pieces_of(S.cols, at_once * pieces_of(S.cols, at_once * most_columns));
  Terms<T> terms = allocate_terms<T>(gpu, pieces_of(S.cols, share), S.rows, X.cols);
  config.gridDim = dim3(cluster * static_cast<unsigned>(terms.count));
  check(cudaLaunchKernelEx(&config, kernel, native(S), weights, native(X), cluster, share,
                           native(terms.first.data)));
  return terms;
}

#define INSTANTIATE(T)                                                                        \
  template std::optional<Terms<T>> gram_product<T>(const Gpu&, ConstBlock<T>, const Real<T>*, \
                                                   ConstBlock<T>);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail::gpu
