// What the kernels do, for host code. All blocks are on the GPU, and sums run in a fixed order.
#pragma once

#include "backend/cuda/gpu.hpp"

namespace eigenscape::detail::gpu {

/// Partial results, one after another in memory, whose sum is the result.
template <class T>
struct Terms {
  Tall<T> first;
  Index count = 1;
  bool is_conjugate = false;
};

template <class T>
Terms<T> allocate_terms(const Gpu& gpu, Index count, Index rows, Index cols,
                        Order order = Order::column_major) {
  const auto memory = gpu.allocate<T>(rows * cols, count);
  const bool by_rows = order == Order::row_major;
  return {{{memory.data, rows, cols, by_rows ? cols : 1, by_rows ? 1 : rows}, memory.memory},
          count};
}

/// Entry by entry, for blocks of any strides. As in `Backend`.
template <Scalar T>
struct Elementwise {
  /// Columns that `from` lacks become zero.
  static void copy(const Gpu& gpu, Block<T> to, ConstBlock<T> from, bool conjugates = false);
  static void fill_random(const Gpu& gpu, Block<T> X, RandomColumns source, Index first_row);
  static void fill_identity(const Gpu& gpu, Block<T> X, Index shift);
  static void add_scaled(const Gpu& gpu, Block<T> Y, ConstBlock<T> X, const double* a,
                         const double* b);
  static void scale_columns(const Gpu& gpu, Block<T> X, const Wide<T>* factors);
  static void scale_rows(const Gpu& gpu, Block<T> X, const Real<T>* factors);
  /// Y ← αΣ + βX + γY.
  static void add_up(const Gpu& gpu, const Terms<T>& terms, ConstBlock<T> X, Block<T> Y,
                     Fusion fusion);
};

/// For column-major blocks that are too narrow for cuBLAS to reach the speed of memory.
template <Scalar T>
struct Narrow {
  static constexpr Index widest = 8;

  static Small<T> inner(const Gpu& gpu, ConstBlock<T> A, ConstBlock<T> B);
  static std::vector<double> column_inner(const Gpu& gpu, ConstBlock<T> A, ConstBlock<T> B);
  /// Each column's first entry that is not finite, or else its first of the largest size, where
  /// sizes above the column's cap count as the cap.
  static std::vector<Entry<T>> largest_entries(const Gpu& gpu, ConstBlock<T> X, const double* caps);
  /// Y ← AC, or Y + AC. Y has at most `widest` columns, which may be among those of A.
  static void combine(const Gpu& gpu, Block<T> Y, ConstBlock<T> A, ConstBlock<T> C, bool adds);
};

/// SX from one triangle of a symmetric column-major S, if that is possible and pays.
template <std::floating_point T>
std::optional<Terms<T>> symmetric_product(const Gpu& gpu, ConstBlock<T> S, ConstBlock<T> X);

/// S diag(weights) SᴴX in one pass over a column-major S, if that is possible and pays.
template <Scalar T>
std::optional<Terms<T>> gram_product(const Gpu& gpu, ConstBlock<T> S, const Real<T>* weights,
                                     ConstBlock<T> X);

/// The rows of a sparse matrix. Those longer than `window` are cut at each multiple of it.
template <Scalar T, SparseIndex I>
struct SparseRows {
  static constexpr Index window = 512;
  static constexpr Index widest = 16;

  Index rows = 0;
  Index cols = 0;
  Index first = 0;  ///< The first offset.
  Index last = 0;   ///< The last.
  Tall<const I> offsets = {};
  Tall<const I> indices = {};
  Tall<const T> values = {};
  Tall<Index> long_rows = {};  ///< The long row that holds each multiple of `window`, or −1.

  /// Whether the offsets rise and the indices are in range.
  [[nodiscard]] bool is_valid(const Gpu& gpu) const;
  void find_long_rows(const Gpu& gpu);
  /// The offsets and indices, in 32 bits, of a matrix that gives each entry a row of its own.
  [[nodiscard]] std::pair<Tall<int>, Tall<const int>> row_for_each_entry(const Gpu& gpu) const;
  /// Replaces each row number of that matrix by ours. `spare` has room for one number an entry.
  void entries_to_rows(const Gpu& gpu, View<int> numbers, View<int> spare) const;
  /// Every `step`-th entry on the diagonal.
  [[nodiscard]] std::vector<T> diagonal(const Gpu& gpu, Index step) const;
  /// Y ← αAX + βX + γY. X is contiguous and row-major, and its width is a power of two from that
  /// of Y to `widest`.
  void multiply(const Gpu& gpu, ConstBlock<T> X, Block<T> Y, Fusion fusion, bool conjugates) const;
};

/// Y ← αMX + βX + γY as if in twice the precision, for blocks of any strides. With `is_half`, M is
/// Hermitian, and its lower triangle is read.
template <Scalar T>
void precise_product(const Gpu& gpu, ConstBlock<T> M, bool is_half, bool conjugates,
                     ConstBlock<T> X, Block<T> Y, Fusion fusion);
template <Scalar T, SparseIndex I>
void precise_product(const Gpu& gpu, const SparseRows<T, I>& A, bool conjugates, ConstBlock<T> X,
                     Block<T> Y, Fusion fusion);

}  // namespace eigenscape::detail::gpu
