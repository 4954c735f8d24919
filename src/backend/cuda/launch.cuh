#pragma once

#include "backend/cuda/kernels.hpp"
#include "backend/cuda/numbers.cuh"

namespace eigenscape::detail::gpu {

constexpr int usual_threads = 256;

struct Shape {
  Index blocks = 0;
  int threads = usual_threads;
};

template <class... Parameters, class... Arguments>
void launch(const Gpu& gpu, void (*kernel)(Parameters...), Shape shape, Arguments... arguments) {
  if (shape.blocks == 0) {
    return;
  }
  const Gpu::Scope scope(gpu);
  const cudaLaunchConfig_t config{
      dim3(static_cast<unsigned>(shape.blocks)), dim3(shape.threads), 0, gpu.stream(), nullptr, 0};
  check(cudaLaunchKernelEx(&config, kernel, arguments...));
}

/// The compute capability, times ten, whose instructions the kernel was allowed when built.
template <class Kernel>
int built_for(const Gpu& gpu, Kernel kernel) {
  const Gpu::Scope scope(gpu);
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(kernel)));
  return attributes.ptxVersion;
}

__device__ inline Index thread_number() { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }

template <class Act>
__global__ void act_on_each(Index count, Act act) {
  if (const Index i = thread_number(); i < count) {
    act(i);
  }
}

/// Calls act(i) on the GPU for each i below `count`.
template <class Act>
void for_each_index(const Gpu& gpu, Index count, Act act) {
  launch(gpu, act_on_each<Act>, {pieces_of(count, usual_threads)}, count, act);
}

}  // namespace eigenscape::detail::gpu
