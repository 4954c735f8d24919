// A kernel's threads. Each runs until it must wait, and the last to be ready goes next. So threads
// drift as far apart as the barriers let them, and a race gives a wrong result.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <functional>
#include <memory>

inline dim3 threadIdx;
inline dim3 blockIdx;
inline dim3 blockDim;

namespace emulator {

struct Kernel {
  void* function;
  std::shared_ptr<void> arguments;
  std::size_t argument_bytes;
  void (*run)(const Kernel&);
};

cudaError_t launch(const cudaLaunchConfig_t& config, Kernel kernel);
cudaError_t count_clusters(int& count, const cudaLaunchConfig_t& config);

enum class Group { warp, block, cluster };

struct Site {
  const char* file;
  int line;
};

/// A test may set it, to drop the waits at some places in the source.
inline std::function<bool(Site)> drops_wait;

void wait_for(Group group, Site site);

/// What each lane of the warp has offered.
using Offers = std::array<std::array<double, 2>, 32>;
const Offers& exchange(Offers::value_type offer);
/// The instruction mma.m8n8k4.f64.
void multiply_add(double (&c)[2], double a, double b);

void* shared_memory();
void* in_block(void* place, unsigned rank);

/// The target is NaN until the thread waits for the copy's batch.
void copy_later(void* to, const void* from, std::size_t bytes);
void commit_copies();
/// Of all batches but the last few.
void finish_copies(unsigned batches_left, Site site);

}  // namespace emulator
