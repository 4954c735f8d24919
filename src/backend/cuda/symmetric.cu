// A symmetric matrix times up to eight vectors, reading each tile of one triangle once and using it
// twice. Tensor cores do the arithmetic, in double precision, which lets memory set the pace.
#include "backend/cuda/instructions.cuh"
#include "backend/cuda/launch.cuh"

namespace eigenscape::detail::gpu {
namespace {

constexpr int side = 512;  ///< Of a block's tile.
constexpr int strip = 8;   ///< The columns that it takes at a time, and the most vectors.
constexpr int strip_warps = usual_threads / warp_size;
constexpr int warp_rows = side / strip_warps;
/// Both ways of reading a staged strip then touch every bank once.
constexpr int staged_stride = warp_rows + 4;

/// Tile (I, J) gives term J of the rows of I and, off the diagonal, term I of the rows of J.
template <class T>
__global__ void __launch_bounds__(usual_threads, 2)
    multiply_tiles(Grid<const T> S, Grid<const T> X, T* terms) {
  __shared__ double staged[strip_warps][strip][staged_stride];
  __shared__ double mirrored[2][strip_warps][strip * strip];
  const Index n = S.rows;
  const auto I = static_cast<Index>((sqrt(8.0 * blockIdx.x + 1) - 1) / 2);
  const Index J = blockIdx.x - I * (I + 1) / 2;
  const int thread = static_cast<int>(threadIdx.x);
  const int warp = thread / warp_size;
  const int lane = thread % warp_size;
  const int g = lane / 4;
  const int t = lane % 4;
  const Index top = I * side + Index{warp} * warp_rows;
  const auto x_at = [&](Index i) { return i < n && g < X.cols ? X(i, g) : T(0); };

  T x_of_rows[warp_rows / 4];
#pragma unroll
  for (Index k = 0; k < warp_rows / 4; ++k) {
    x_of_rows[k] = x_at(top + 4 * k + t);
  }
  T entries[strip][2];
  T x_of_strip[2];
  const auto load = [&](Index left) {
    const T* corner = S.data + top + lane + left * S.col_stride;
#pragma unroll
    for (int c = 0; c < strip; ++c) {
#pragma unroll
      for (Index h = 0; h < 2; ++h) {
        const bool is_inside = left + c < n && top + lane + h * warp_size < n;
        entries[c][h] = is_inside ? __ldcs(corner + c * S.col_stride + h * warp_size) : T(0);
      }
    }
    x_of_strip[0] = x_at(left + t);
    x_of_strip[1] = x_at(left + 4 + t);
  };

  double direct[warp_rows / 8][2] = {};
  const Index end = std::min(n, (J + 1) * side);
  load(J * side);
  for (Index left = J * side; left < end; left += strip) {
#pragma unroll
    for (int c = 0; c < strip; ++c) {
      staged[warp][c][lane] = entries[c][0];
      staged[warp][c][lane + warp_size] = entries[c][1];
    }
    const double x[2] = {x_of_strip[0], x_of_strip[1]};
    __syncwarp();
    if (left + strip < end) {
      load(left + strip);
    }
    double across[2] = {};
#pragma unroll
    for (int m = 0; m < warp_rows / 8; ++m) {
      double recent[2] = {};  // Summed apart, a strip's terms round the total only once.
#pragma unroll
      for (int h = 0; h < 2; ++h) {
        multiply_add(recent, staged[warp][4 * h + t][8 * m + g], x[h]);
        multiply_add(across, staged[warp][g][8 * m + 4 * h + t], x_of_rows[2 * m + h]);
      }
      direct[m][0] += recent[0];
      direct[m][1] += recent[1];
    }
    auto& of_warps = mirrored[left / strip % 2];
    of_warps[warp][strip * g + 2 * t] = across[0];
    of_warps[warp][strip * g + 2 * t + 1] = across[1];
    __syncthreads();
    if (I != J && thread < strip * strip && thread % strip < X.cols) {
      double sum = 0;
      for (const auto& sums : of_warps) {
        sum += sums[thread];
      }
      terms[(I * n + left + thread / strip) * X.cols + thread % strip] = static_cast<T>(sum);
    }
  }
#pragma unroll
  for (Index m = 0; m < warp_rows / 8; ++m) {
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      if (const Index i = top + 8 * m + g, j = 2 * t + h; i < n && j < X.cols) {
        terms[(J * n + i) * X.cols + j] = static_cast<T>(direct[m][h]);
      }
    }
  }
}

}  // namespace

template <std::floating_point T>
std::optional<Terms<T>> symmetric_product(const Gpu& gpu, ConstBlock<T> S, ConstBlock<T> X) {
  const Index count = pieces_of(S.rows, side);
  const Index tiles = count * (count + 1) / 2;
  if (X.cols > strip || tiles < gpu.card().processors || !gpu.card().has_fast_doubles ||
      built_for(gpu, multiply_tiles<T>) < 80) {
    return std::nullopt;
  }
  Terms<T> terms = allocate_terms<T>(gpu, count, S.rows, X.cols, Order::row_major);
  launch(gpu, multiply_tiles<T>, {tiles}, native(S), native(X), terms.first.data);
  return terms;
}

template std::optional<Terms<float>> symmetric_product<float>(const Gpu&, ConstBlock<float>,
                                                              ConstBlock<float>);
template std::optional<Terms<double>> symmetric_product<double>(const Gpu&, ConstBlock<double>,
                                                                ConstBlock<double>);

}  // namespace eigenscape::detail::gpu
