// What only a GPU can run, and only some GPUs. Callers ask `built_for` first.
#pragma once

#include <cuda_pipeline_primitives.h>

#include <cmath>

namespace eigenscape::detail::gpu {

/// The shared memory that the launch asked for.
__device__ inline void* shared_memory() {
  extern __shared__ double2 memory[];
  return memory;
}

__device__ inline void wait_for_cluster() {
#if __CUDA_ARCH__ >= 900
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
#endif
}

/// The same place in the shared memory of another block of the cluster.
template <class N>
__device__ N* in_block(N* place, [[maybe_unused]] unsigned rank) {
#if __CUDA_ARCH__ >= 900
  place = static_cast<N*>(__cluster_map_shared_rank(place, rank));
#endif
  return place;
}

/// C ← C + AB for an 8 × 4 matrix A and a 4 × 8 matrix B. Lane 4g + t holds A(g, t), B(t, g),
/// C(g, 2t) and C(g, 2t + 1).
__device__ inline void multiply_add(double (&c)[2], [[maybe_unused]] double a,
                                    [[maybe_unused]] double b) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
      : "+d"(c[0]), "+d"(c[1])
      : "d"(a), "d"(b));
#else
  c[0] = c[1] = NAN;
#endif
}

}  // namespace eigenscape::detail::gpu
