#include "backend/cuda/libraries.hpp"
#include "backend/cuda/stored.hpp"
#include "eigenscape/cuda.hpp"

namespace eigenscape {
namespace detail::gpu {
namespace {

constexpr Index most_narrow_sums = 256;
constexpr Index least_device_eigensystem = 96;

template <class T>
void copy_on_host(View<T> to, ConstBlock<T> from) {
  for (Index j = 0; j < to.cols; ++j) {
    for (Index i = 0; i < to.rows; ++i) {
      to(i, j) = from(i, j);
    }
  }
}

template <Scalar T>
class CudaBackend final : public Backend<T> {
 public:
  explicit CudaBackend(GpuPointer gpu) : gpu_(std::move(gpu)) {}

  [[nodiscard]] BackendPointer<Real<T>> for_reals() const override {
    return std::make_shared<CudaBackend<Real<T>>>(gpu_);
  }

  [[nodiscard]] Place place() const override { return {gpu_->number(), gpu_->stream()}; }

  /// Those of an H100, which streams 370,000 doubles in a microsecond.
  [[nodiscard]] CostModel cost_model() const override {
    constexpr double microsecond = 3e6 / sizeof(T);
    return {.over_host = 100,
            .round_trip = 30 * microsecond,
            .eigensystem_per_column = 12 * microsecond};
  }

  [[nodiscard]] StoredPointer<T> store(MatrixRef<T> A) const override {
    return store_dense<T>(gpu_, resident(A));
  }
  [[nodiscard]] StoredPointer<T> store(SparseRef<T, std::int32_t> A) const override {
    return store_sparse(gpu_, A);
  }
  [[nodiscard]] StoredPointer<T> store(SparseRef<T, std::int64_t> A) const override {
    return store_sparse(gpu_, A);
  }

  [[nodiscard]] Tall<T> allocate(Index rows, Index cols, Order order) const override {
    if (order == Order::row_major) {
      return gpu_->allocate<T>(rows, cols, order);
    }
    constexpr Index line = 128 / sizeof(T);
    Tall<T> X = gpu_->allocate<T>(pieces_of(rows, line) * line, cols);
    X.rows = rows;
    return X;
  }

  void copy(Block<T> to, ConstBlock<T> from) const override {
    Elementwise<T>::copy(*gpu_, to, from);
  }

  [[nodiscard]] Tall<const T> resident(MatrixRef<T> X) const override {
    if (X.rows == 0 || X.cols == 0 || gpu_->holds(X.data, sizeof(T))) {
      return {X, nullptr};
    }
    const bool by_rows = is_by_rows(X);
    const Tall<T> here =
        gpu_->allocate<T>(X.rows, X.cols, by_rows ? Order::row_major : Order::column_major);
    if (by_rows) {
      gpu_->transfer<T>(here.transposed(), X.transposed());
    } else if (has_plain_columns(X)) {
      gpu_->transfer<T>(here, X);
    } else {
      Matrix<T> gathered(X.rows, X.cols);
      copy_on_host<T>(gathered.view(), X);
      gpu_->transfer<T>(here, gathered.view());
    }
    return {here, here.memory};
  }

  void upload(Block<T> to, MatrixRef<T> from) const override { copy(to, resident(from)); }

  void download(View<T> to, ConstBlock<T> from) const override {
    if (to.rows == 0 || to.cols == 0) {
      return;
    }
    if (gpu_->holds(to.data, sizeof(T))) {
      copy(to, from);
      gpu_->wait();
    } else if (has_plain_columns(to) && has_plain_columns(from)) {
      gpu_->transfer<T>(to, from);
    } else {
      const Tall<T> plain = gpu_->allocate<T>(to.rows, to.cols);
      copy(plain, from);
      copy_on_host<T>(to, {gpu_->fetch<T>(plain).data(), to.rows, to.cols});
    }
  }

  void fill_random(Block<T> X, RandomColumns source, Index first_row) const override {
    Elementwise<T>::fill_random(*gpu_, X, source, first_row);
  }

  void fill_identity(Block<T> X, Index shift) const override {
    Elementwise<T>::fill_identity(*gpu_, X, shift);
  }

  [[nodiscard]] Small<T> inner(ConstBlock<T> A, ConstBlock<T> B) const override {
    if (A.rows == 0 || A.cols * B.cols <= most_narrow_sums) {
      return Narrow<T>::inner(*gpu_, A, B);
    }
    const Tall<T> sum = gpu_->allocate<T>(A.cols, B.cols);
    Elementwise<T>::add_up(*gpu_, multiply_to_terms<T>(*gpu_, Form::adjoint, A, B), sum, sum, {});
    Small<T> C(A.cols, B.cols);
    std::ranges::copy(gpu_->fetch<T>(sum), C.data());
    return C;
  }

  [[nodiscard]] std::vector<double> column_inner(ConstBlock<T> A, ConstBlock<T> B) const override {
    return Narrow<T>::column_inner(*gpu_, A, B);
  }

  [[nodiscard]] std::vector<Entry<T>> largest_entries(ConstBlock<T> X,
                                                      double leeway) const override {
    std::vector<double> caps(X.cols, infinity);
    const auto search = [&] {
      return Narrow<T>::largest_entries(*gpu_, X, gpu_->send<double>(caps).data);
    };
    if (leeway > 0) {
      std::ranges::transform(search(), caps.begin(),
                             [&](Entry<T> entry) { return (1 - leeway) * std::abs(entry.value); });
    }
    return search();
  }

  void assign_product(Block<T> Y, ConstBlock<T> A, const Small<T>& C) const override {
    const bool overlaps = std::less{}(Y.data, A.data + A.cols * A.col_stride) &&
                          std::less{}(A.data, Y.data + Y.cols * Y.col_stride);
    if (!overlaps || is_narrow(Y)) {
      return combine(Y, A, send(C, 1), false);
    }
    // A band of rows at a time, so that the buffer stays small.
    const Tall<T> c = send(C, 1);
    const Index band = std::min(Y.rows, std::max<Index>(1024, (1 << 25) / Y.cols / 1024 * 1024));
    const Tall<T> buffer = allocate(band, Y.cols, Order::column_major);
    for (Index top = 0; top < Y.rows; top += band) {
      const Index rows = std::min(band, Y.rows - top);
      const Block<T> part{buffer.data, rows, Y.cols, 1, buffer.col_stride};
      combine(part, {A.data + top, rows, A.cols, 1, A.col_stride}, c, false);
      copy({Y.data + top, rows, Y.cols, 1, Y.col_stride}, part);
    }
  }

  void subtract_product(Block<T> Y, ConstBlock<T> A, const Small<T>& C) const override {
    combine(Y, A, send(C, -1), true);
  }

  void add_scaled(Block<T> Y, ConstBlock<T> X, std::span<const double> a,
                  std::span<const double> b) const override {
    Elementwise<T>::add_scaled(*gpu_, Y, X, gpu_->send(a).data, gpu_->send(b).data);
  }

  void scale_columns(Block<T> X, std::span<const Wide<T>> factors) const override {
    Elementwise<T>::scale_columns(*gpu_, X, gpu_->send(factors).data);
  }

  void scale_rows(Block<T> X, std::span<const Real<T>> factors) const override {
    Elementwise<T>::scale_rows(*gpu_, X, gpu_->resident(factors).data);
  }

  [[nodiscard]] std::optional<Eigensystem<Wide<T>>> large_eigensystem(
      const Small<T>& A) const override {
    return A.rows() >= least_device_eigensystem ? solve_dense(*gpu_, A) : std::nullopt;
  }

 private:
  static bool is_by_rows(MatrixRef<T> X) {
    return !has_plain_columns(X) && has_plain_columns(X.transposed());
  }
  static bool is_narrow(Block<T> Y) { return Y.cols <= Narrow<T>::widest; }

  [[nodiscard]] Tall<T> send(const Small<T>& C, double factor) const {
    std::vector<T> narrow(C.rows() * C.cols());
    std::transform(C.data(), C.data() + narrow.size(), narrow.begin(),
                   [&](Wide<T> entry) { return static_cast<T>(factor * entry); });
    const Tall<T> sent = gpu_->send<T>(narrow);
    return {{sent.data, C.rows(), C.cols()}, sent.memory};
  }

  void combine(Block<T> Y, ConstBlock<T> A, ConstBlock<T> C, bool adds) const {
    if (is_narrow(Y)) {
      Narrow<T>::combine(*gpu_, Y, A, C, adds);
    } else {
      multiply_into<T>(*gpu_, Y, A, C, adds);
    }
  }

  GpuPointer gpu_;
};

}  // namespace
}  // namespace detail::gpu

Device cuda(int number, void* stream) {
  using detail::gpu::CudaBackend;
  const auto gpu = std::make_shared<detail::gpu::Gpu>(number, static_cast<cudaStream_t>(stream));
  return Device(std::make_shared<detail::Backends>(
      std::make_shared<CudaBackend<float>>(gpu), std::make_shared<CudaBackend<double>>(gpu),
      std::make_shared<CudaBackend<std::complex<float>>>(gpu),
      std::make_shared<CudaBackend<std::complex<double>>>(gpu)));
}

}  // namespace eigenscape
