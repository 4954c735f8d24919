// What nvcc gives a kernel, as plain C++.
#pragma once

#include <cmath>
#include <tuple>

#include "emulator/threads.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier)
#define __host__
#define __device__
#define __global__
#define __grid_constant__
#define __launch_bounds__(...)
/// One block runs at a time. Those of a cluster run together, but use only `shared_memory`.
#define __shared__ static
#define __syncthreads() emulator::wait_for(emulator::Group::block, {__FILE__, __LINE__})
#define __syncwarp() emulator::wait_for(emulator::Group::warp, {__FILE__, __LINE__})

template <class T>
T __ldcs(const T* place) {
  return *place;
}

inline double __dmul_rn(double a, double b) { return std::fma(a, b, 0); }

/// Of a whole warp, and of values that a double holds.
template <class T>
T __shfl_xor_sync(unsigned /*lanes*/, T value, int mask) {
  const emulator::Offers& of_lanes = emulator::exchange({value, 0});
  return static_cast<T>(of_lanes[(threadIdx.x ^ mask) % of_lanes.size()][0]);
}
// NOLINTEND(bugprone-reserved-identifier)

using std::isfinite;

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments... arguments) {
  const auto copies = std::make_shared<std::tuple<Parameters...>>(arguments...);
  const auto run = [](const emulator::Kernel& launched) {
    std::apply(reinterpret_cast<decltype(kernel)>(launched.function),
               *static_cast<std::tuple<Parameters...>*>(launched.arguments.get()));
  };
  return emulator::launch(*config, {reinterpret_cast<void*>(kernel), copies, sizeof(*copies), run});
}

template <class Kernel>
cudaError_t cudaOccupancyMaxActiveClusters(int* count, Kernel /*kernel*/,
                                           const cudaLaunchConfig_t* config) {
  return emulator::count_clusters(*count, *config);
}
