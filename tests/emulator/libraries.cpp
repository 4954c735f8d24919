// cuBLAS, cuSOLVER and cuSPARSE as plain loops, which refuse what the libraries' manuals rule out.
#include <cusolverDn.h>
#include <cusparse.h>

#include <numeric>

#include "backend/eigensystem.hpp"
#include "emulator/memory.hpp"

namespace emulator {

struct Handle {
  const EmulatedGpu* gpu = &current();
  cudaStream_t stream = nullptr;

  void enqueue(std::function<void(const EmulatedGpu&)> work) const {
    require(gpu == &current(), "a library's handle is not the current GPU's");
    emulator::enqueue(stream, std::move(work));
  }
};

}  // namespace emulator

struct CublasHandle : emulator::Handle {};
struct CusolverHandle : emulator::Handle {};
struct CusparseHandle : emulator::Handle {};

namespace {

using eigenscape::Index;
using eigenscape::View;
using eigenscape::detail::conjugate;
using emulator::require;

/// What a library says that it needs.
constexpr std::size_t work_bytes = 1000;

template <class Status>
Status call(Status failure, const std::function<void()>& body) {
  return emulator::call(body) == cudaSuccess ? Status{} : failure;
}

template <class Use>
void with_type(cudaDataType type, Use use) {
  switch (type) {
    case CUDA_R_32F:
      return use(float{});
    case CUDA_R_64F:
      return use(double{});
    case CUDA_C_32F:
      return use(std::complex<float>{});
    case CUDA_C_64F:
      return use(std::complex<double>{});
  }
}

template <class T>
View<T> matrix_on(const EmulatedGpu& gpu, T* first, Index rows, Index cols = 1, Index leading = 0) {
  const Index span = rows * cols == 0 ? 0 : (cols - 1) * leading + rows;
  emulator::require_on(gpu, first, span * sizeof(T),
                       "a library gets an array that is not the GPU's");
  require(reinterpret_cast<std::uintptr_t>(first) % sizeof(T) == 0,
          "a library gets a misaligned array");
  return {first, rows, cols, 1, leading};
}

/// Each sum is formed in order, which is the least accurate way that cuBLAS may choose.
template <class T>
void multiply(cublasOperation_t of_a, T alpha, View<const T> A, View<const T> B, T beta,
              View<T> C) {
  std::vector<T> sums;
  for (Index j = 0; j < C.cols; ++j) {
    sums.assign(C.rows, T{});
    for (Index col = 0; col < A.cols; ++col) {
      const T* a = A.data + col * A.col_stride;
      const T* b = B.data + j * B.col_stride;
      if (of_a == CUBLAS_OP_N) {
        std::transform(a, a + A.rows, sums.begin(), sums.begin(),
                       [factor = b[col]](T entry, T sum) { return sum + entry * factor; });
      } else {
        sums[col] = std::inner_product(a, a + A.rows, b, T{}, std::plus{}, [&](T entry, T factor) {
          return (of_a == CUBLAS_OP_C ? conjugate(entry) : entry) * factor;
        });
      }
    }
    for (Index i = 0; i < C.rows; ++i) {
      C(i, j) = alpha * sums[i] + (beta == T{} ? T{} : beta * C(i, j));
    }
  }
}

template <class W>
void diagonalise(View<W> A, View<double> values) {
  eigenscape::Matrix<W> whole(A.rows, A.rows);
  for (Index j = 0; j < A.rows; ++j) {
    for (Index i = j; i < A.rows; ++i) {
      whole(j, i) = conjugate(A(i, j));
      whole(i, j) = A(i, j);
    }
  }
  const auto found = eigenscape::detail::eigensystem(whole);
  for (Index j = 0; j < A.rows; ++j) {
    values(j, 0) = found.values[j];
    std::copy_n(&found.vectors(0, j), A.rows, &A(0, j));
  }
}

template <class T, class I>
struct Compressed {
  View<T> values;
  View<I> offsets;
  View<I> indices;

  Compressed(const EmulatedGpu& gpu, T* numbers, I* starts, I* places, int lines, int entries)
      : values(matrix_on(gpu, numbers, entries)),
        offsets(matrix_on(gpu, starts, lines + 1)),
        indices(matrix_on(gpu, places, entries)) {}
};

template <class T>
void transpose(Compressed<const T, const int> A, Compressed<T, int> B) {
  const int* starts = A.offsets.data;
  const Index rows = A.offsets.rows - 1;
  const Index cols = B.offsets.rows - 1;
  require(starts[0] == 0 && starts[rows] == A.values.rows, "cuSPARSE gets bad offsets");
  std::vector<int> next(cols + 1);
  for (Index p = 0; p < A.indices.rows; ++p) {
    require(A.indices(p, 0) >= 0 && A.indices(p, 0) < cols, "cuSPARSE gets a bad index");
    ++next[A.indices(p, 0)];
  }
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
  std::ranges::copy(next, B.offsets.data);
  for (int i = 0; i < rows; ++i) {
    for (int p = starts[i]; p < starts[i + 1]; ++p) {
      const int j = A.indices(p, 0);
      const int q = next[j]++;
      require(q == B.offsets(j, 0) || B.indices(q - 1, 0) != i, "cuSPARSE gets a repeated index");
      B.indices(q, 0) = i;
      B.values(q, 0) = A.values(p, 0);
    }
  }
}

}  // namespace

#define HANDLE_FUNCTIONS(library, Status, Handle, failure)         \
  Status library##Create(Handle** handle) {                        \
    return call(failure, [&] { *handle = new Handle; });           \
  }                                                                \
  Status library##SetStream(Handle* handle, cudaStream_t stream) { \
    return call(failure, [&] { handle->stream = stream; });        \
  }
HANDLE_FUNCTIONS(cublas, cublasStatus_t, CublasHandle, CUBLAS_STATUS_EXECUTION_FAILED)
HANDLE_FUNCTIONS(cusolverDn, cusolverStatus_t, CusolverHandle, CUSOLVER_STATUS_EXECUTION_FAILED)
HANDLE_FUNCTIONS(cusparse, cusparseStatus_t, CusparseHandle, CUSPARSE_STATUS_EXECUTION_FAILED)

cublasStatus_t cublasGemmStridedBatchedEx_64(
    cublasHandle_t handle, cublasOperation_t of_a, cublasOperation_t of_b, Index m, Index n,
    Index k, const void* alpha, const void* A, cudaDataType a_type, Index lda, Index a_step,
    const void* B, cudaDataType b_type, Index ldb, Index b_step, const void* beta, void* C,
    cudaDataType c_type, Index ldc, Index c_step, Index count, cublasComputeType_t precision,
    cublasGemmAlgo_t /*way*/) {
  return call(CUBLAS_STATUS_EXECUTION_FAILED, [&] {
    const Index a_rows = of_a == CUBLAS_OP_N ? m : k;
    const bool is_single = a_type == CUDA_R_32F || a_type == CUDA_C_32F;
    require(of_b == CUBLAS_OP_N && a_type == b_type && a_type == c_type &&
                is_single == (precision == CUBLAS_COMPUTE_32F),
            "this kind of product is not emulated");
    require(std::min({m, n, k, count}) >= 0 && std::min({lda, ldb, ldc}) >= 1 && lda >= a_rows &&
                ldb >= k && ldc >= m,
            "cuBLAS gets a bad size");
    with_type(a_type, [&]<class T>(T) {
      const T of_product = *static_cast<const T*>(alpha);
      const T of_c = *static_cast<const T*>(beta);
      handle->enqueue([=](const EmulatedGpu& gpu) {
        for (Index s = 0; s < count; ++s) {
          multiply(
              of_a, of_product,
              matrix_on(gpu, static_cast<const T*>(A) + s * a_step, a_rows, m + k - a_rows, lda),
              matrix_on(gpu, static_cast<const T*>(B) + s * b_step, k, n, ldb), of_c,
              matrix_on(gpu, static_cast<T*>(C) + s * c_step, m, n, ldc));
        }
      });
    });
  });
}

cusolverStatus_t cusolverDnXsyevd_bufferSize(cusolverDnHandle_t, void*, cusolverEigMode_t,
                                             cublasFillMode_t, Index, cudaDataType, const void*,
                                             Index, cudaDataType, const void*, cudaDataType,
                                             std::size_t* device_bytes, std::size_t* host_bytes) {
  *device_bytes = *host_bytes = work_bytes;
  return {};
}

cusolverStatus_t cusolverDnXsyevd(cusolverDnHandle_t handle, void*, cusolverEigMode_t,
                                  cublasFillMode_t, Index n, cudaDataType type, void* A, Index lda,
                                  cudaDataType value_type, void* values, cudaDataType precision,
                                  void* work, std::size_t device_bytes, void* host_work,
                                  std::size_t host_bytes, int* failure) {
  return call(CUSOLVER_STATUS_EXECUTION_FAILED, [&] {
    require(
        (type == CUDA_R_64F || type == CUDA_C_64F) && precision == type && value_type == CUDA_R_64F,
        "this kind of eigenproblem is not emulated");
    require(lda >= n && std::min(device_bytes, host_bytes) >= work_bytes,
            "cuSOLVER gets a bad size");
    handle->enqueue([=](const EmulatedGpu& gpu) {
      emulator::spoil(matrix_on(gpu, static_cast<char*>(work), work_bytes).data, work_bytes);
      emulator::spoil(host_work, work_bytes);
      matrix_on(gpu, failure, 1)(0, 0) = 0;
      const auto solve = [&](auto* entries) {
        diagonalise(matrix_on(gpu, entries, n, n, lda),
                    matrix_on(gpu, static_cast<double*>(values), n));
      };
      type == CUDA_R_64F ? solve(static_cast<double*>(A))
                         : solve(static_cast<std::complex<double>*>(A));
    });
  });
}

cusparseStatus_t cusparseCsr2cscEx2_bufferSize(cusparseHandle_t, int, int, int, const void*,
                                               const int*, const int*, void*, int*, int*,
                                               cudaDataType, cusparseAction_t, cusparseIndexBase_t,
                                               cusparseCsr2CscAlg_t, std::size_t* bytes) {
  *bytes = work_bytes;
  return {};
}

cusparseStatus_t cusparseCsr2cscEx2(cusparseHandle_t handle, int rows, int cols, int entries,
                                    const void* values, const int* offsets, const int* indices,
                                    void* new_values, int* new_offsets, int* new_indices,
                                    cudaDataType type, cusparseAction_t, cusparseIndexBase_t,
                                    cusparseCsr2CscAlg_t, void* work) {
  return call(CUSPARSE_STATUS_EXECUTION_FAILED, [&] {
    handle->enqueue([=](const EmulatedGpu& gpu) {
      emulator::spoil(matrix_on(gpu, static_cast<char*>(work), work_bytes).data, work_bytes);
      with_type(type, [&]<class T>(T) {
        transpose<T>({gpu, static_cast<const T*>(values), offsets, indices, rows, entries},
                     {gpu, static_cast<T*>(new_values), new_offsets, new_indices, cols, entries});
      });
    });
  });
}
