// The part of cuBLAS that the back end uses.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

enum cublasStatus_t { CUBLAS_STATUS_ALLOC_FAILED = 3, CUBLAS_STATUS_EXECUTION_FAILED };
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C };
enum cublasComputeType_t { CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_64F };
enum cublasGemmAlgo_t { CUBLAS_GEMM_DEFAULT };
enum cublasFillMode_t { CUBLAS_FILL_MODE_LOWER };
using cublasHandle_t = struct CublasHandle*;

cublasStatus_t cublasCreate(cublasHandle_t* handle);
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream);
cublasStatus_t cublasGemmStridedBatchedEx_64(
    cublasHandle_t handle, cublasOperation_t of_a, cublasOperation_t of_b, std::int64_t m,
    std::int64_t n, std::int64_t k, const void* alpha, const void* A, cudaDataType a_type,
    std::int64_t lda, std::int64_t a_step, const void* B, cudaDataType b_type, std::int64_t ldb,
    std::int64_t b_step, const void* beta, void* C, cudaDataType c_type, std::int64_t ldc,
    std::int64_t c_step, std::int64_t count, cublasComputeType_t precision, cublasGemmAlgo_t way);

#define cublasGemmEx_64(handle, of_a, of_b, m, n, k, alpha, A, a_type, lda, B, b_type, ldb, beta, \
                        C, c_type, ldc, ...)                                                      \
  cublasGemmStridedBatchedEx_64(handle, of_a, of_b, m, n, k, alpha, A, a_type, lda, 0, B, b_type, \
                                ldb, 0, beta, C, c_type, ldc, 0, 1, __VA_ARGS__)
