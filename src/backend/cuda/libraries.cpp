#include "backend/cuda/libraries.hpp"

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <cusparse.h>

#include <map>
#include <mutex>

#include "core/long_sum.hpp"
#include "core/text.hpp"

namespace eigenscape::detail::gpu {
namespace {

template <class T>
constexpr cudaDataType data_type = std::same_as<T, float>                 ? CUDA_R_32F
                                   : std::same_as<T, double>              ? CUDA_R_64F
                                   : std::same_as<T, std::complex<float>> ? CUDA_C_32F
                                                                          : CUDA_C_64F;

template <class Status>
void succeed(Status status, Status out_of_memory, const char* library) {
  if (status == Status{}) {
    return;
  }
  // A handle that finds no memory reports that it is not initialised, which is 1 in all three.
  check(status == out_of_memory || status == static_cast<Status>(1) ? cudaErrorMemoryAllocation
                                                                    : cudaGetLastError());
  throw std::runtime_error(text(library, " failed with status ", static_cast<int>(status), "."));
}

void succeed(cublasStatus_t status) { succeed(status, CUBLAS_STATUS_ALLOC_FAILED, "cuBLAS"); }
void succeed(cusolverStatus_t status) { succeed(status, CUSOLVER_STATUS_ALLOC_FAILED, "cuSOLVER"); }
void succeed(cusparseStatus_t status) { succeed(status, CUSPARSE_STATUS_ALLOC_FAILED, "cuSPARSE"); }

/// A library's handles are dear to make, so each GPU has one, which threads take in turn.
template <class Handle>
struct Handles {
  static inline std::mutex mutex;
  static inline std::map<int, Handle> of_gpu;
};

template <class Handle, class Status, class Use>
void with_handle(const Gpu& gpu, Status (*create)(Handle*),
                 Status (*set_stream)(Handle, cudaStream_t), Use use) {
  const Gpu::Scope scope(gpu);
  const std::scoped_lock lock(Handles<Handle>::mutex);
  Handle& handle = Handles<Handle>::of_gpu[gpu.number()];
  if (handle == nullptr) {
    Handle made = nullptr;
    succeed(create(&made));
    handle = made;
  }
  succeed(set_stream(handle, gpu.stream()));
  use(handle);
}

template <class T>
Index leading(View<T> X) {
  return std::max({Index{1}, X.rows, X.cols > 1 ? X.col_stride : 0});
}

/// `count` products with `length` terms in each sum, from term `first` on, to consecutive blocks.
template <class T>
void multiply_sections(const Gpu& gpu, Block<T> Y, Form form, ConstBlock<T> A, ConstBlock<T> X,
                       Index first, Index length, Index count, bool adds) {
  alignas(16) const T one = 1;
  alignas(16) const T beta = adds ? 1 : 0;
  const Index step = form == Form::plain ? leading(A) : 1;
  const cublasOperation_t operation = form == Form::plain                      ? CUBLAS_OP_N
                                      : form == Form::adjoint && is_complex<T> ? CUBLAS_OP_C
                                                                               : CUBLAS_OP_T;
  const auto precision = std::same_as<Real<T>, float> ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F;
  with_handle(gpu, cublasCreate, cublasSetStream, [&](cublasHandle_t handle) {
    if (count == 1) {
      succeed(cublasGemmEx_64(handle, operation, CUBLAS_OP_N, Y.rows, Y.cols, length, &one,
                              A.data + first * step, data_type<T>, leading(A), X.data + first,
                              data_type<T>, leading(X), &beta, Y.data, data_type<T>, leading(Y),
                              precision, CUBLAS_GEMM_DEFAULT));
      return;
    }
    succeed(cublasGemmStridedBatchedEx_64(handle, operation, CUBLAS_OP_N, Y.rows, Y.cols, length,
                                          &one, A.data + first * step, data_type<T>, leading(A),
                                          length * step, X.data + first, data_type<T>, leading(X),
                                          length, &beta, Y.data, data_type<T>, leading(Y),
                                          Y.rows * Y.cols, count, precision, CUBLAS_GEMM_DEFAULT));
  });
}

}  // namespace

template <Scalar T>
void multiply_into(const Gpu& gpu, Block<T> Y, ConstBlock<T> A, ConstBlock<T> X, bool adds) {
  multiply_sections<T>(gpu, Y, Form::plain, A, X, 0, X.rows, 1, adds);
}

template <Scalar T>
Terms<T> multiply_to_terms(const Gpu& gpu, Form form, ConstBlock<T> A, ConstBlock<T> X) {
  const Index rows = form == Form::plain ? A.rows : A.cols;
  // cuBLAS may add a section's products one after another. The second bound keeps the terms smaller
  // than an eighth of A.
  const Index length = std::min(X.rows, std::max(longest_run, 8 * X.cols));
  const Index whole = X.rows / length;
  Terms<T> terms = allocate_terms<T>(gpu, pieces_of(X.rows, length), rows, X.cols);
  multiply_sections<T>(gpu, terms.first, form, A, X, 0, length, whole, false);
  if (whole < terms.count) {
    multiply_sections<T>(gpu, terms.first.columns(whole * X.cols, X.cols), form, A, X,
                         whole * length, X.rows % length, 1, false);
  }
  return terms;
}

template <class W>
std::optional<Eigensystem<W>> solve_dense(const Gpu& gpu, const Matrix<W>& A) {
  const Index n = A.rows();
  const Tall<W> vectors = gpu.allocate<W>(n, n);
  const Tall<double> values = gpu.allocate<double>(n);
  const Tall<int> failure = gpu.allocate<int>(1);
  gpu.transfer<W>(vectors, A.view());
  std::vector<std::byte> on_host;
  with_handle(gpu, cusolverDnCreate, cusolverDnSetStream, [&](cusolverDnHandle_t handle) {
    const auto call = [&](auto function, auto... rest) {
      succeed(function(handle, nullptr, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n,
                       data_type<W>, vectors.data, n, CUDA_R_64F, values.data, data_type<W>,
                       rest...));
    };
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    call(cusolverDnXsyevd_bufferSize, &device_bytes, &host_bytes);
    const auto work = gpu.allocate<std::byte>(static_cast<Index>(device_bytes));
    on_host.resize(host_bytes);
    call(cusolverDnXsyevd, work.data, device_bytes, on_host.data(), host_bytes, failure.data);
    gpu.wait();
  });
  if (gpu.fetch<int>(failure)[0] != 0) {
    return std::nullopt;
  }
  Eigensystem<W> found{{}, Matrix<W>(n, n)};
  gpu.transfer<W>(found.vectors.view(), vectors);
  found.values = gpu.fetch<double>(values);
  return found;
}

template <Scalar T, SparseIndex I>
SparseRows<T, std::int32_t> transpose_rows(const Gpu& gpu, const SparseRows<T, I>& A) {
  const Index entries = A.last - A.first;
  if (std::max({entries, A.rows, A.cols}) >= std::numeric_limits<int>::max()) {
    refuse(
        "on a GPU, the transpose of a sparse matrix must have fewer than 2^31 entries, rows and "
        "columns. Use the CPU or, if the matrix is Hermitian, pass it as CSR.");
  }
  const Tall<int> offsets = gpu.allocate<int>(A.cols + 1);
  const Tall<int> indices = gpu.allocate<int>(entries);
  const Tall<T> values = gpu.allocate<T>(entries);
  // cuSPARSE does not vouch for a row that repeats an index, as users' rows may.
  const auto pattern = A.row_for_each_entry(gpu);
  with_handle(gpu, cusparseCreate, cusparseSetStream, [&](cusparseHandle_t handle) {
    if (entries == 0) {
      return check(cudaMemsetAsync(offsets.data, 0, offsets.rows * sizeof(int), gpu.stream()));
    }
    const auto call = [&](auto function, auto last) {
      succeed(function(handle, static_cast<int>(entries), static_cast<int>(A.cols),
                       static_cast<int>(entries), A.values.data + A.first, pattern.first.data,
                       pattern.second.data, values.data, offsets.data, indices.data, data_type<T>,
                       CUSPARSE_ACTION_NUMERIC, CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_CSR2CSC_ALG1,
                       last));
    };
    std::size_t bytes = 0;
    call(cusparseCsr2cscEx2_bufferSize, &bytes);
    const auto work = gpu.allocate<std::byte>(static_cast<Index>(bytes));
    call(cusparseCsr2cscEx2, work.data);
  });
  A.entries_to_rows(gpu, indices, pattern.first);
  SparseRows<T, std::int32_t> transpose{A.cols,
                                        A.rows,
                                        0,
                                        entries,
                                        {offsets, offsets.memory},
                                        {indices, indices.memory},
                                        {values, values.memory}};
  transpose.find_long_rows(gpu);
  return transpose;
}

template std::optional<Eigensystem<double>> solve_dense(const Gpu&, const Matrix<double>&);
template std::optional<Eigensystem<std::complex<double>>> solve_dense(
    const Gpu&, const Matrix<std::complex<double>>&);

#define INSTANTIATE(T)                                                                      \
  template void multiply_into<T>(const Gpu&, Block<T>, ConstBlock<T>, ConstBlock<T>, bool); \
  template Terms<T> multiply_to_terms<T>(const Gpu&, Form, ConstBlock<T>, ConstBlock<T>);   \
  template SparseRows<T, std::int32_t> transpose_rows(const Gpu&,                           \
                                                      const SparseRows<T, std::int32_t>&);  \
  template SparseRows<T, std::int32_t> transpose_rows(const Gpu&,                           \
                                                      const SparseRows<T, std::int64_t>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail::gpu
