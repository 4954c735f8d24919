#include "core/host_memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <new>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "core/control_group.hpp"
#include "core/text.hpp"

namespace eigenscape {
namespace detail {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20U;

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  madvise(memory, bytes, MADV_HUGEPAGE);
#endif
}

double physical_bytes() {
  static const double bytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  return bytes;
}

double machine_bytes() { return std::min(physical_bytes(), ControlGroup::own().bytes()); }

}  // namespace

double installed_bytes() {
  double bytes = machine_bytes();
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) {
      bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
    }
  }
  return bytes;
}

bool is_out_of_core(const void* data, double bytes) {
  // The limits of a process do not bound the system's cache of files.
  if (bytes <= machine_bytes() / 4 || bytes > machine_bytes()) {
    return bytes > machine_bytes();
  }
  const auto address = reinterpret_cast<std::uintptr_t>(data);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    std::uintptr_t first = 0;
    std::uintptr_t last = 0;
    std::uintmax_t inode = 0;
    if (std::sscanf(line.c_str(), "%" SCNxPTR "-%" SCNxPTR " %*s %*s %*s %ju", &first, &last,
                    &inode) == 3 &&
        first <= address && address < last) {
      return inode != 0;
    }
  }
  return false;
}

std::shared_ptr<void> allocate_host(std::size_t bytes) {
  const std::size_t alignment = bytes >= huge_page ? huge_page : 64;
  const std::size_t rounded = (bytes / alignment + 1) * alignment;
  void* memory = std::aligned_alloc(alignment, rounded);
  if (memory == nullptr) {
    throw std::bad_alloc();
  }
  if (alignment == huge_page) {
    prefer_huge_pages(memory, rounded);
  }
  return {memory, [](void* owned) { std::free(owned); }};
}

std::shared_ptr<void> allocate_once(std::size_t bytes) {
  constexpr std::size_t least_mapped = std::size_t{4} << 20U;
  if (bytes < least_mapped) {
    return allocate_host(bytes);
  }
  // Only whole huge pages are fast, and the system need not align them.
  const std::size_t mapped = bytes + huge_page;
  void* memory = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    throw std::bad_alloc();
  }
  const std::shared_ptr<void> owner(memory, [mapped](void* owned) { munmap(owned, mapped); });
  prefer_huge_pages(memory, mapped);
  std::size_t room = mapped;
  return {owner, std::align(huge_page, bytes, memory, room)};
}

void make_room_for([[maybe_unused]] double bytes) {
#ifdef __GLIBC__
  constexpr double worth_the_faults = 1e8;
  if (bytes > worth_the_faults) {
    malloc_trim(0);
  }
#endif
}

}  // namespace detail

void require_memory(double bytes, std::string_view job, std::string_view remedy) {
  // Every block comes through here, and small ones should cost no call to the system.
  if (bytes < 1e7) {
    return;
  }
  const auto require = [&](double limit, std::string_view whose) {
    if (bytes > limit) {
      detail::refuse(job, " needs ", detail::digits(bytes / 1e9, 3), " GB of memory, but ", whose,
                     detail::digits(limit / 1e9, 3), " GB. ", remedy);
    }
  };
  if (const double installed = detail::installed_bytes(); installed < detail::machine_bytes()) {
    require(installed, "this process is limited to ");
  } else if (installed < detail::physical_bytes()) {
    require(installed, "this job or container (its control group) is limited to ");
  } else {
    require(installed, "this machine has ");
  }
  require(detail::ControlGroup::own().bytes_left_by_others(),
          "the other processes of this job or container (its control group) leave ");
}

}  // namespace eigenscape
