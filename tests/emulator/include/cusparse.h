// The part of cuSPARSE that the back end uses.
#pragma once

#include <cuda_runtime_api.h>

enum cusparseStatus_t { CUSPARSE_STATUS_ALLOC_FAILED = 2, CUSPARSE_STATUS_EXECUTION_FAILED };
enum cusparseAction_t { CUSPARSE_ACTION_NUMERIC };
enum cusparseIndexBase_t { CUSPARSE_INDEX_BASE_ZERO };
enum cusparseCsr2CscAlg_t { CUSPARSE_CSR2CSC_ALG1 };
using cusparseHandle_t = struct CusparseHandle*;

cusparseStatus_t cusparseCreate(cusparseHandle_t* handle);
cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream);
cusparseStatus_t cusparseCsr2cscEx2_bufferSize(cusparseHandle_t handle, int rows, int cols,
                                               int entries, const void* values, const int* offsets,
                                               const int* indices, void* new_values,
                                               int* new_offsets, int* new_indices,
                                               cudaDataType type, cusparseAction_t action,
                                               cusparseIndexBase_t base, cusparseCsr2CscAlg_t way,
                                               std::size_t* bytes);
cusparseStatus_t cusparseCsr2cscEx2(cusparseHandle_t handle, int rows, int cols, int entries,
                                    const void* values, const int* offsets, const int* indices,
                                    void* new_values, int* new_offsets, int* new_indices,
                                    cudaDataType type, cusparseAction_t action,
                                    cusparseIndexBase_t base, cusparseCsr2CscAlg_t way, void* work);
