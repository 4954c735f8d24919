#include "emulator/memory.hpp"

#include <sys/mman.h>

#include <climits>
#include <cstring>
#include <map>

namespace emulator {
namespace {

constexpr std::size_t alignment = 256;
/// Twice what the GPUs have, so that gaps never use it up.
constexpr std::size_t arena_bytes = 2 * gpus.size() * memory_bytes;
/// Larger allocations go back to the system, since locking takes time for each page in use.
constexpr std::size_t most_bytes_kept = 1 << 20;

char* const arena = static_cast<char*>(
    mmap(nullptr, arena_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
int openings = 0;

struct Allocation {
  EmulatedGpu* gpu;
  char* first;
  std::size_t bytes;
};

std::map<std::uintptr_t, Allocation> allocations;

const Allocation* find(std::uintptr_t address) {
  auto after = allocations.upper_bound(address);
  if (after == allocations.begin()) {
    return nullptr;
  }
  const Allocation& found = (--after)->second;
  return Range(found.first, found.bytes).holds(address) ? &found : nullptr;
}

/// The first place with room, and with a gap on each side in which an overrun shows.
char* place_for(std::size_t bytes) {
  char* place = arena + alignment;
  for (const auto& [address, taken] : allocations) {
    if (place + bytes + alignment <= taken.first) {
      break;
    }
    place = taken.first + (taken.bytes / alignment + 2) * alignment;
  }
  require(place + bytes <= arena + arena_bytes, "the emulator's memory is too fragmented");
  return place;
}

void release(std::uintptr_t address) {
  const auto node = allocations.extract(address);
  require(!node.empty(), "memory is freed that is not allocated");
  const auto [gpu, first, bytes] = node.mapped();
  gpu->used_bytes -= bytes;
  if (bytes > most_bytes_kept) {
    constexpr std::size_t largest_page = 1 << 16;
    const std::size_t skipped = -address % largest_page;
    madvise(first + skipped, (bytes - skipped) / largest_page * largest_page, MADV_DONTNEED);
  }
}

/// A copy's end may be the host's memory too.
void require_whole(const void* first, std::size_t bytes) {
  const auto address = reinterpret_cast<std::uintptr_t>(first);
  if (Range(arena, arena_bytes).holds(address)) {
    const Allocation* found = find(address);
    require(found != nullptr && Range(found->first, found->bytes).holds(address, bytes),
            "a copy leaves its allocation");
  }
}

}  // namespace

Range allocation_at(const EmulatedGpu& gpu, std::uintptr_t address) {
  const Allocation* found = find(address);
  return found != nullptr && found->gpu == &gpu ? Range(found->first, found->bytes) : Range();
}

void require_on(const EmulatedGpu& gpu, const void* first, std::size_t bytes, const char* fault) {
  const auto address = reinterpret_cast<std::uintptr_t>(first);
  require(bytes == 0 || allocation_at(gpu, address).holds(address, bytes), fault);
}

void spoil(void* first, std::size_t bytes) { std::memset(first, UCHAR_MAX, bytes); }

OpenMemory::OpenMemory() {
  if (openings++ == 0) {
    mprotect(arena, arena_bytes, PROT_READ | PROT_WRITE);
  }
}

OpenMemory::~OpenMemory() {
  if (--openings == 0) {
    mprotect(arena, arena_bytes, PROT_NONE);
  }
}

/// For the stand-in for CuPy: finishes the queued work, and lets `use` touch the memory.
extern "C" [[gnu::visibility("default")]] cudaError_t with_open_memory(void (*use)()) {
  return call([&] {
    const OpenMemory open;
    finish_work();
    use();
  });
}

}  // namespace emulator

using emulator::call;
using emulator::current;
using emulator::enqueue;
using emulator::memory_bytes;
using emulator::require;

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return cudaMallocFromPoolAsync(pointer, bytes, &current(), nullptr);
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return call([&] {
    *total = memory_bytes;
    *free = memory_bytes - current().used_bytes;
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* kind) {
  return call([&] {
    current();
    *pool = &emulator::gpus.at(kind->location.id);
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*which*/,
                                    void* /*value*/) {
  return call(current);
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr which, void* value) {
  return call([&] {
    require(which == cudaMemPoolAttrUsedMemCurrent, "the pool's attribute is not emulated");
    *static_cast<std::uint64_t*>(value) = pool->used_bytes;
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t /*pool*/, std::size_t /*bytes*/) {
  return call(current);
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, std::size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  bool fits = false;
  const cudaError_t status = call([&] {
    if (bytes > memory_bytes - pool->used_bytes) {
      emulator::finish_work();
    }
    fits = bytes <= memory_bytes - pool->used_bytes;
    if (fits) {
      char* first = emulator::place_for(bytes);
      enqueue(stream, [=](const EmulatedGpu&) { emulator::spoil(first, bytes); });
      emulator::allocations[reinterpret_cast<std::uintptr_t>(first)] = {pool, first, bytes};
      pool->used_bytes += bytes;
      *pointer = first;
    }
  });
  return fits || status != cudaSuccess ? status : cudaErrorMemoryAllocation;
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return call([&] {
    enqueue(stream, [=](const EmulatedGpu&) {
      emulator::release(reinterpret_cast<std::uintptr_t>(pointer));
    });
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* found, const void* pointer) {
  return call([&] {
    current();
    const auto* allocation = emulator::find(reinterpret_cast<std::uintptr_t>(pointer));
    *found = {cudaMemoryTypeUnregistered, -1};
    if (allocation != nullptr) {
      *found = {cudaMemoryTypeDevice, allocation->gpu->number};
    }
  });
}

cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  return call([&] {
    enqueue(stream, [=](const EmulatedGpu& gpu) {
      emulator::require_on(gpu, to, bytes, "cudaMemsetAsync leaves its allocation");
      std::memset(to, value, bytes);
    });
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  return call([&] {
    enqueue(stream, [=](const EmulatedGpu&) {
      emulator::require_whole(to, bytes);
      emulator::require_whole(from, bytes);
      std::memcpy(to, from, bytes);
    });
  });
}

cudaError_t cudaMemcpy2DAsync(void* to, std::size_t to_pitch, const void* from,
                              std::size_t from_pitch, std::size_t bytes, std::size_t lines,
                              cudaMemcpyKind kind, cudaStream_t stream) {
  return call([&] {
    for (const std::size_t pitch : {to_pitch, from_pitch}) {
      require(bytes <= pitch && pitch <= INT_MAX, "cudaMemcpy2DAsync gets a bad pitch");
    }
    for (std::size_t line = 0; line < lines; ++line) {
      cudaMemcpyAsync(static_cast<char*>(to) + line * to_pitch,
                      static_cast<const char*>(from) + line * from_pitch, bytes, kind, stream);
    }
  });
}
