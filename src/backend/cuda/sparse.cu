// Sparse rows times a row-major block. A team of threads takes one row: its lanes share out the
// block's columns, 16 bytes each, and its slots the row's entries.
#include <bit>

#include "backend/cuda/launch.cuh"
#include "core/long_sum.hpp"

namespace eigenscape::detail::gpu {
namespace {

constexpr int sparse_threads = 128;
/// Entries that a thread asks for before it uses any.
constexpr int entries_at_once = 4;

template <class N, int count>
struct alignas(count * sizeof(N)) Pack {
  N at[count];
};

template <class N, class I>
struct Job {
  const I* offsets;
  const I* indices;
  const N* values;
  const Index* long_rows;
  Index windows;
  Grid<const N> X;
  /// For each window, the sums of the long row that it starts in and of the one that starts in it.
  N* pieces;
  bool conjugates;
  int lane_bits;
};

/// Reads what is used once, leaving the caches to the block.
template <class N>
__device__ N streamed(const N* place) {
  if constexpr (std::is_arithmetic_v<N>) {
    return __ldcs(place);
  } else {
    return {__ldcs(&place->re), __ldcs(&place->im)};
  }
}

template <class N, class I, int count>
struct Team {
  const Job<N, I>& job;
  int lane;
  int slot;
  int slots;
  Pack<N, count> sum = {};

  __device__ Team(const Job<N, I>& shared, int size)
      : job(shared),
        lane(static_cast<int>(threadIdx.x) & ((1 << job.lane_bits) - 1)),
        slot((static_cast<int>(threadIdx.x) & (size - 1)) >> job.lane_bits),
        slots(size >> job.lane_bits) {}

  __device__ void add_entries(Index first, int length) {
    const auto* x = reinterpret_cast<const Pack<N, count>*>(job.X.data) + lane;
    const I* indices = job.indices + first;
    const N* values = job.values + first;
    for (int p = slot; p < length; p += entries_at_once * slots) {
      I columns[entries_at_once];
      N factors[entries_at_once];
      Pack<N, count> rows[entries_at_once];
#pragma unroll
      for (int e = 0; e < entries_at_once; ++e) {
        const int q = p + e * slots;
        columns[e] = q < length ? streamed(indices + q) : -1;
        factors[e] = q < length ? conjugated(streamed(values + q), job.conjugates) : N(0);
      }
#pragma unroll
      for (int e = 0; e < entries_at_once; ++e) {
        rows[e] = columns[e] >= 0 ? x[Index{columns[e]} << job.lane_bits] : Pack<N, count>{};
      }
      // Summed apart, these round the total only once, so a window is at most `longest_run` terms.
#pragma unroll
      for (int c = 0; c < count; ++c) {
        N recent = factors[0] * rows[0].at[c];
#pragma unroll
        for (int e = 1; e < entries_at_once; ++e) {
          recent += factors[e] * rows[e].at[c];
        }
        sum.at[c] += recent;
      }
    }
  }

  [[nodiscard]] __device__ Pack<N, count>& piece(Index window, bool starts_inside) const {
    return reinterpret_cast<Pack<N, count>*>(
        job.pieces)[((2 * window + starts_inside) << job.lane_bits) + lane];
  }

  __device__ void add_pieces(Index first, Index last, Index window) {
    LongSum<N> totals[count];
    for (Index w = first / window + slot; w * window < last; w += slots) {
      const Pack<N, count> part = piece(w, w * window < first);
#pragma unroll
      for (int c = 0; c < count; ++c) {
        totals[c] += part.at[c];
      }
    }
#pragma unroll
    for (int c = 0; c < count; ++c) {
      sum.at[c] = totals[c].value();
    }
  }

  /// The whole warp must call it.
  __device__ void join_slots() {
    for (int mask = slots / 2; mask > 0; mask /= 2) {
#pragma unroll
      for (int c = 0; c < count; ++c) {
        sum.at[c] += from_partner(sum.at[c], mask << job.lane_bits);
      }
    }
  }
};

/// One warp for each window. A row longer than a window covers one of its ends.
template <class N, class I, int count, Index window>
__global__ void __launch_bounds__(sparse_threads)
    multiply_windows(const __grid_constant__ Job<N, I> job) {
  const Index w = thread_number() / warp_size;
  if (w >= job.windows) {
    return;
  }
  const Index at_start = job.long_rows[w];
  const Index at_end = job.long_rows[w + 1];
  for (int starts_inside = 0; starts_inside < 2; ++starts_inside) {
    const Index row = starts_inside != 0 ? at_end : at_start;
    if (row >= 0 && (starts_inside == 0 || at_end != at_start)) {
      const Index first = std::max<Index>(job.offsets[row], w * window);
      const Index last = std::min<Index>(job.offsets[row + 1], (w + 1) * window);
      Team<N, I, count> team(job, warp_size);
      team.add_entries(first, static_cast<int>(last - first));
      team.join_slots();
      if (team.slot == 0) {
        team.piece(w, starts_inside != 0) = team.sum;
      }
    }
  }
}

template <class N, class I, int count, Index window>
__global__ void __launch_bounds__(sparse_threads)
    multiply_rows(const __grid_constant__ Job<N, I> job, int team_bits, Grid<N> Y, Fusion fusion) {
  const Index row = thread_number() >> team_bits;
  Team<N, I, count> team(job, 1 << team_bits);
  if (row < Y.rows) {
    const Index first = job.offsets[row];
    const Index last = job.offsets[row + 1];
    if (last - first > window) {
      team.add_pieces(first, last, window);
    } else {
      team.add_entries(first, static_cast<int>(last - first));
    }
  }
  team.join_slots();
#pragma unroll
  for (int c = 0; c < count; ++c) {
    if (const Index j = team.lane * count + c; row < Y.rows && team.slot == 0 && j < Y.cols) {
      Y(row, j) = fused<N>(fusion, Widened<N>(team.sum.at[c]), &job.X(row, j), &Y(row, j));
    }
  }
}

int bits_for(Index count) {
  return static_cast<int>(
      std::bit_width(static_cast<std::uint64_t>(std::max<Index>(count, 1) - 1)));
}

template <int count, class T, class I>
void multiply_in_packs(const Gpu& gpu, const SparseRows<T, I>& A, ConstBlock<T> X, Block<T> Y,
                       Fusion fusion, bool conjugates) {
  using N = Native<T>;
  constexpr Index window = SparseRows<T, I>::window;
  static_assert(window <= entries_at_once * longest_run);
  const Index windows = std::max<Index>(A.long_rows.rows - 1, 0);
  const Tall<T> pieces = gpu.allocate<T>(X.cols, 2 * windows);
  const Job<N, I> job{A.offsets.data,      A.indices.data, native(A.values.data),
                      A.long_rows.data,    windows,        native(X),
                      native(pieces.data), conjugates,     bits_for(X.cols / count)};
  launch(gpu, multiply_windows<N, I, count, window>,
         {pieces_of(windows * warp_size, sparse_threads), sparse_threads}, job);
  const Index slots = (A.last - A.first) / A.rows / (2 * Index{entries_at_once});
  const int team_bits = std::min(job.lane_bits + bits_for(slots), bits_for(warp_size));
  launch(gpu, multiply_rows<N, I, count, window>,
         {pieces_of(A.rows << team_bits, sparse_threads), sparse_threads}, job, team_bits,
         native(Y), fusion);
}

/// The last row that starts at or before entry p, or else the first.
template <class I>
__device__ Index row_of(const I* starts, Index rows, Index p) {
  Index low = 0;
  for (Index high = rows; high - low > 1;) {
    const Index middle = (low + high) / 2;
    (starts[middle] <= p ? low : high) = middle;
  }
  return low;
}

template <class Formula>
Tall<int> tabulated(const Gpu& gpu, Index count, Formula formula) {
  Tall<int> table = gpu.allocate<int>(count);
  int* to = table.data;
  for_each_index(gpu, count, [=] __device__(Index p) { to[p] = static_cast<int>(formula(p)); });
  return table;
}

/// Whether test(i) holds for some i below `count`.
template <class Test>
bool holds_for_any(const Gpu& gpu, Index count, Test test) {
  const int no = 0;
  const Tall<int> answer = gpu.send<int>({&no, 1});
  int* found = answer.data;
  const Index threads = std::min(count, 2048 * gpu.card().processors);
  for_each_index(gpu, threads, [=] __device__(Index first) {
    bool holds = false;
#pragma unroll 4
    for (Index i = first; i < count; i += threads) {
      holds |= test(i);
    }
    if (holds) {
      *found = 1;
    }
  });
  return gpu.fetch<int>(answer)[0] != 0;
}

}  // namespace

template <Scalar T, SparseIndex I>
bool SparseRows<T, I>::is_valid(const Gpu& gpu) const {
  if (first < 0 || last > std::min(indices.rows, values.rows)) {
    return false;
  }
  const I* starts = offsets.data;
  const I* used = indices.data + first;
  const Index length = cols;
  return !holds_for_any(gpu, rows, [=] __device__(Index i) { return starts[i] > starts[i + 1]; }) &&
         !holds_for_any(gpu, last - first, [=] __device__(Index p) {
           const Index index = used[p];
           return index < 0 || index >= length;
         });
}

template <Scalar T, SparseIndex I>
void SparseRows<T, I>::find_long_rows(const Gpu& gpu) {
  const I* starts = offsets.data;
  const Index count = rows;
  if (!holds_for_any(gpu, rows,
                     [=] __device__(Index i) { return starts[i + 1] - starts[i] > window; })) {
    return;
  }
  long_rows = gpu.allocate<Index>(pieces_of(last, window) + 1);
  Index* found = long_rows.data;
  for_each_index(gpu, long_rows.rows, [=] __device__(Index w) {
    const Index row = row_of(starts, count, w * window);
    const bool is_inside = starts[row] <= w * window && w * window < starts[row + 1];
    found[w] = is_inside && starts[row + 1] - starts[row] > window ? row : -1;
  });
}

template <Scalar T, SparseIndex I>
std::pair<Tall<int>, Tall<const int>> SparseRows<T, I>::row_for_each_entry(const Gpu& gpu) const {
  const I* used = indices.data + first;
  const Tall<int> starts = tabulated(gpu, last - first + 1, [] __device__(Index p) { return p; });
  [[maybe_unused]] const auto index = [=] __device__(Index p) { return used[p]; };
  if constexpr (std::same_as<I, int>) {
    return {starts, {{used, last - first, 1}, indices.memory}};
  } else {
    const Tall<int> narrow = tabulated(gpu, last - first, index);
    return {starts, {narrow, narrow.memory}};
  }
}

template <Scalar T, SparseIndex I>
void SparseRows<T, I>::entries_to_rows(const Gpu& gpu, View<int> numbers, View<int> spare) const {
  const I* starts = offsets.data;
  const Index count = rows;
  const Index shift = first;
  int* owners = spare.data;
  int* found = numbers.data;
  // In the entries' own order, a warp's searches read the same offsets.
  for_each_index(gpu, numbers.rows, [=] __device__(Index p) {
    owners[p] = static_cast<int>(row_of(starts, count, shift + p));
  });
  for_each_index(gpu, numbers.rows, [=] __device__(Index p) { found[p] = owners[found[p]]; });
}

template <Scalar T, SparseIndex I>
std::vector<T> SparseRows<T, I>::diagonal(const Gpu& gpu, Index step) const {
  using N = Native<T>;
  const Tall<T> found = gpu.allocate<T>(pieces_of(std::min(rows, cols), step));
  const I* starts = offsets.data;
  const I* columns = indices.data;
  const N* from = native(values.data);
  N* to = native(found.data);
  // A warp for each row, since some may be long.
  for_each_index(gpu, found.rows * warp_size, [=] __device__(Index thread) {
    const Index i = thread / warp_size * step;
    const Index lane = thread % warp_size;
    N shares[1] = {N(0)};
    for (Index p = starts[i] + lane; p < starts[i + 1]; p += warp_size) {
      shares[0] += columns[p] == i ? from[p] : N(0);
    }
    const N sum = sum_over_warp(shares);
    if (lane == 0) {
      to[thread / warp_size] = sum;
    }
  });
  return gpu.fetch<T>(found);
}

template <Scalar T, SparseIndex I>
void SparseRows<T, I>::multiply(const Gpu& gpu, ConstBlock<T> X, Block<T> Y, Fusion fusion,
                                bool conjugates) const {
  constexpr int in_16_bytes = 16 / sizeof(T);
  if (X.cols >= in_16_bytes) {
    multiply_in_packs<in_16_bytes>(gpu, *this, X, Y, fusion, conjugates);
  } else {
    multiply_in_packs<1>(gpu, *this, X, Y, fusion, conjugates);
  }
}

#define INSTANTIATE(T)                         \
  template struct SparseRows<T, std::int32_t>; \
  template struct SparseRows<T, std::int64_t>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail::gpu
