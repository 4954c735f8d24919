// The GPUs' memory. It starts as NaN, and the host crashes if it touches it.
#pragma once

#include <cstdint>

#include "emulator/machine.hpp"

namespace emulator {

struct Range {
  Range() = default;
  Range(const void* first, std::size_t count)
      : begin(reinterpret_cast<std::uintptr_t>(first)), bytes(count) {}

  [[nodiscard]] bool holds(std::uintptr_t address, std::size_t count = 1) const {
    return address - begin < bytes && address - begin + count <= bytes;
  }

  std::uintptr_t begin = 0;
  std::size_t bytes = 0;
};

/// The GPU's allocation that holds the address, or an empty range.
Range allocation_at(const EmulatedGpu& gpu, std::uintptr_t address);
void require_on(const EmulatedGpu& gpu, const void* first, std::size_t bytes, const char* fault);
/// Makes every number NaN or −1.
void spoil(void* first, std::size_t bytes);

/// While it lives, the memory may be touched.
class OpenMemory {
 public:
  OpenMemory();
  OpenMemory(const OpenMemory&) = delete;
  OpenMemory& operator=(const OpenMemory&) = delete;
  ~OpenMemory();
};

}  // namespace emulator
