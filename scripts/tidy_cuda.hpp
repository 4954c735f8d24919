// What nvcc declares for kernels, so that clang-tidy can read them as C++.
#pragma once

#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#include <cmath>

// NOLINTBEGIN
#define __launch_bounds__(...)

using std::isfinite;

template <class T>
T __ldcs(const T*);
template <class T>
T __shfl_xor_sync(unsigned, T, int);
void __syncthreads();
void __syncwarp();
void __pipeline_memcpy_async(void*, const void*, std::size_t);
void __pipeline_commit();
void __pipeline_wait_prior(std::size_t);
// NOLINTEND
