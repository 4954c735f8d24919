// The part of cuSOLVER that the back end uses.
#pragma once

#include <cublas_v2.h>

enum cusolverStatus_t { CUSOLVER_STATUS_ALLOC_FAILED = 2, CUSOLVER_STATUS_EXECUTION_FAILED };
enum cusolverEigMode_t { CUSOLVER_EIG_MODE_VECTOR };
using cusolverDnHandle_t = struct CusolverHandle*;

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle);
cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream);
cusolverStatus_t cusolverDnXsyevd_bufferSize(cusolverDnHandle_t handle, void* options,
                                             cusolverEigMode_t mode, cublasFillMode_t triangle,
                                             std::int64_t n, cudaDataType type, const void* A,
                                             std::int64_t lda, cudaDataType value_type,
                                             const void* values, cudaDataType precision,
                                             std::size_t* device_bytes, std::size_t* host_bytes);
cusolverStatus_t cusolverDnXsyevd(cusolverDnHandle_t handle, void* options, cusolverEigMode_t mode,
                                  cublasFillMode_t triangle, std::int64_t n, cudaDataType type,
                                  void* A, std::int64_t lda, cudaDataType value_type, void* values,
                                  cudaDataType precision, void* work, std::size_t device_bytes,
                                  void* host_work, std::size_t host_bytes, int* failure);
