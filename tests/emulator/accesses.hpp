// Checks each load and store of a kernel. The compiler reports them, as it would to a sanitizer.
#pragma once

#include <vector>

#include "emulator/memory.hpp"

namespace emulator {

/// From now on kernels may touch the GPU's allocations, these ranges, their stacks and statics.
void allow_accesses(const EmulatedGpu& gpu, std::vector<Range> ranges);
void check_access(const void* first, std::size_t bytes);

/// Ends the running kernel.
[[noreturn]] void fail_kernel(const char* fault);

}  // namespace emulator
