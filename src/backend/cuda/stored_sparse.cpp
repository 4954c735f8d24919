#include <bit>
#include <mutex>

#include "backend/cuda/libraries.hpp"
#include "backend/cuda/stored.hpp"
#include "backend/sparse_arrays.hpp"

namespace eigenscape::detail::gpu {
namespace {

/// The kernels see the arrays as the rows of a matrix S. A CSC matrix is Sᵀ. Products with Sᵀ use
/// a transposed copy, made when first needed, since adding into scattered places is slow.
template <Scalar T, SparseIndex I>
class StoredSparse final : public StoredMatrix<T> {
 public:
  StoredSparse(GpuPointer gpu, SparseRef<T, I> A)
      : gpu_(std::move(gpu)), by_rows_(A.order == Order::row_major) {
    check_offset_count(A);
    S_ = {.rows = by_rows_ ? A.rows : A.cols,
          .cols = by_rows_ ? A.cols : A.rows,
          .offsets = gpu_->resident(A.offsets),
          .indices = gpu_->resident(A.indices),
          .values = gpu_->resident(A.values)};
    S_.first = gpu_->fetch<I>({S_.offsets.data, 1, 1})[0];
    S_.last = gpu_->fetch<I>({S_.offsets.data + S_.rows, 1, 1})[0];
    if (!S_.is_valid(*gpu_)) {
      const std::vector<I> offsets = gpu_->fetch<I>(S_.offsets);
      const std::vector<I> indices = gpu_->fetch<I>(S_.indices);
      A.offsets = offsets;
      A.indices = indices;
      check_offsets(A);
      check_indices(A);
    }
    S_.find_long_rows(*gpu_);
  }

  void multiply(ConstBlock<T> X, Block<T> Y, Fusion fusion, bool hermitian) const override {
    in_packed_groups(
        X, Y, [&](ConstBlock<T> x, Block<T> y) { times(hermitian && !by_rows_, x, y, fusion); });
  }

  void multiply_adjoint(ConstBlock<T> X, Block<T> Y) const override {
    in_packed_groups(X, Y, [&](ConstBlock<T> x, Block<T> y) { times(true, x, y, {}); });
  }

  bool multiply_gram(ConstBlock<T> X, Block<T> Y, std::span<const Real<T>> weights,
                     bool of_adjoint) const override {
    if (is_precise_) {
      return false;
    }
    const auto here = gpu_->resident(weights);
    in_packed_groups(X, Y, [&](ConstBlock<T> x, Block<T> y) {
      const Tall<T> image =
          gpu_->allocate<T>(by_rows_ != of_adjoint ? S_.rows : S_.cols, x.cols, Order::row_major);
      times(of_adjoint, x, image, {});
      if (!weights.empty()) {
        Elementwise<T>::scale_rows(*gpu_, image, here.data);
      }
      times(!of_adjoint, image, y, {});
    });
    return true;
  }

  [[nodiscard]] StoredPointer<T> precise() const override {
    const auto view = std::make_shared<StoredSparse>(*this);
    view->is_precise_ = true;
    return view;
  }

  /// An entry costs twice as much where the block outgrows the cache.
  [[nodiscard]] Hints hints() const override {
    constexpr Index width = 4;
    const bool is_cached = 2 * S_.cols * width * Index{sizeof(T)} < gpu_->card().cache_bytes;
    const auto cost =
        static_cast<double>((is_cached ? 3 : 6) * (S_.last - S_.first) + 12 * S_.rows);
    return {width, Order::row_major, is_precise_ ? precise_slowdown * cost : cost};
  }

  [[nodiscard]] bool is_dense() const override { return false; }

  [[nodiscard]] std::vector<T> fetch_diagonal(Index step) const override {
    return S_.diagonal(*gpu_, step);
  }

  void visit(const EntryVisitor<Wide<T>>& visitor) const override {
    const std::vector<I> offsets = gpu_->fetch<I>(S_.offsets);
    const std::vector<I> indices = gpu_->fetch<I>(S_.indices);
    const std::vector<T> values = gpu_->fetch<T>(S_.values);
    visit_entries<T, I>({by_rows_ ? S_.rows : S_.cols, by_rows_ ? S_.cols : S_.rows, offsets,
                         indices, values, by_rows_ ? Order::row_major : Order::column_major},
                        visitor);
  }

 private:
  /// The precise view shares it.
  struct Transpose {
    std::mutex mutex;
    SparseRows<T, std::int32_t> rows;
  };

  void times(bool adjoint, ConstBlock<T> X, Block<T> Y, Fusion fusion) const {
    const auto with = [&](const auto& rows) {
      is_precise_ ? precise_product(*gpu_, rows, adjoint, X, Y, fusion)
                  : rows.multiply(*gpu_, X, Y, fusion, adjoint);
    };
    by_rows_ != adjoint ? with(S_) : with(transpose());
  }

  const SparseRows<T, std::int32_t>& transpose() const {
    const std::scoped_lock lock(transpose_->mutex);
    if (transpose_->rows.rows == 0) {
      transpose_->rows = transpose_rows(*gpu_, S_);
    }
    return transpose_->rows;
  }

  /// Calls run(x, y) for groups of columns, with x laid out as the kernel needs it.
  template <class Run>
  void in_packed_groups(ConstBlock<T> X, Block<T> Y, Run run) const {
    constexpr Index widest = SparseRows<T, I>::widest;
    for (Index left = 0; left < X.cols; left += widest) {
      const ConstBlock<T> x = X.columns(left, std::min(widest, X.cols - left));
      const auto width = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(x.cols)));
      const bool is_packed =
          x.cols == width && x.row_stride == width && (x.col_stride == 1 || width == 1);
      const Tall<T> packed =
          is_packed ? Tall<T>{} : gpu_->allocate<T>(x.rows, width, Order::row_major);
      Elementwise<T>::copy(*gpu_, packed, x);
      run(is_packed ? x : ConstBlock<T>(packed), Y.columns(left, x.cols));
    }
  }

  GpuPointer gpu_;
  bool by_rows_;
  SparseRows<T, I> S_;
  std::shared_ptr<Transpose> transpose_ = std::make_shared<Transpose>();
  bool is_precise_ = false;
};

}  // namespace

template <Scalar T, SparseIndex I>
StoredPointer<T> store_sparse(GpuPointer gpu, SparseRef<T, I> A) {
  return std::make_shared<StoredSparse<T, I>>(std::move(gpu), A);
}

#define INSTANTIATE(T)                                                            \
  template StoredPointer<T> store_sparse(GpuPointer, SparseRef<T, std::int32_t>); \
  template StoredPointer<T> store_sparse(GpuPointer, SparseRef<T, std::int64_t>);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail::gpu
