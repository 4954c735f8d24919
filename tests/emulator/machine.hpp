// Two GPUs on the host, and their one queue. Work is done as late as CUDA allows: when someone
// waits for it. The first fault fails every later call, as on a device.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <functional>
#include <stdexcept>
#include <string>

struct EmulatedGpu {
  int number;
  int capability;
  int single_over_double;
  std::size_t shared_bytes;
  std::size_t used_bytes = 0;
  bool has_context = false;
  bool has_non_blocking_stream = false;
};

namespace emulator {

/// So few that a small matrix takes the kernels which need a full GPU.
constexpr int processors = 6;
constexpr std::size_t memory_bytes = std::size_t{1} << 30U;

/// One like a Hopper, and one like a Turing.
inline std::array<EmulatedGpu, 2> gpus{{{0, 90, 2, 227 << 10}, {1, 75, 32, 64 << 10}}};

struct Fault : std::runtime_error {
  using runtime_error::runtime_error;
};

inline void require(bool holds, const char* fault) {
  if (!holds) {
    throw Fault(fault);
  }
}

/// Runs a call's body, one thread at a time, and keeps the Fault that it may throw.
cudaError_t call(const std::function<void()>& body);
/// What went wrong, if anything. Calls then work again.
std::string take_fault();

/// That of the thread's context. Without one, the runtime makes one on GPU 0.
EmulatedGpu& current();
/// Queues work for the current GPU, whose stream it must be.
void enqueue(cudaStream_t stream, std::function<void(const EmulatedGpu&)> work);
void finish_work();

}  // namespace emulator
