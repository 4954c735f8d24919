#include "emulator/accesses.hpp"

#include "emulator/fibers.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier)
/// The linker puts these around the program or the module.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[], _end[];

namespace emulator {
namespace {

constexpr std::size_t page_bytes = 4096;

const EmulatedGpu* owner = nullptr;
std::vector<Range> allowed;
/// The range that was last touched at each of a few classes of addresses.
std::array<Range, 1024> recent;

Range range_at(std::uintptr_t address) {
  for (const Range range : allowed) {
    if (range.holds(address)) {
      return range;
    }
  }
  return allocation_at(*owner, address);
}

[[gnu::noinline]] void check_afresh(Range& known, std::uintptr_t address, std::size_t bytes) {
  known = range_at(address);
  if (!known.holds(address, bytes)) {
    fail_kernel(
        "a kernel touches memory that is the host's, another GPU's, freed or out of bounds");
  }
}

inline void check(std::uintptr_t address, std::size_t bytes) {
  // The host's code in the kernels' files is reported too.
  const auto frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  if (fiber_stacks.holds(address) || !fiber_stacks.holds(frame)) {
    return;
  }
  if (Range& known = recent[address / page_bytes % recent.size()]; !known.holds(address, bytes)) {
    check_afresh(known, address, bytes);
  }
}

}  // namespace

void allow_accesses(const EmulatedGpu& gpu, std::vector<Range> ranges) {
  owner = &gpu;
  allowed = std::move(ranges);
  allowed.emplace_back(__ehdr_start, reinterpret_cast<std::uintptr_t>(_end) -
                                         reinterpret_cast<std::uintptr_t>(__ehdr_start));
  recent.fill({});
}

void check_access(const void* first, std::size_t bytes) {
  check(reinterpret_cast<std::uintptr_t>(first), bytes);
}

#define HOOKS(size, ...)                                                                 \
  void __asan_load##size##_noabort(std::uintptr_t address __VA_OPT__(, ) __VA_ARGS__) {  \
    check(address, size);                                                                \
  }                                                                                      \
  void __asan_store##size##_noabort(std::uintptr_t address __VA_OPT__(, ) __VA_ARGS__) { \
    check(address, size);                                                                \
  }

extern "C" {
HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)
HOOKS(N, std::size_t N)
void __asan_handle_no_return() {}
void __asan_before_dynamic_init(const char* /*file*/) {}
void __asan_after_dynamic_init() {}
}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace emulator
