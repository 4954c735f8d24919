#include "core/forks.hpp"

#include <pthread.h>

#include <atomic>

#if defined(_OPENMP) && defined(__linux__)
#include <link.h>
#include <omp.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <span>
#include <sstream>
#include <string>
#endif

namespace eigenscape::detail {
namespace {

#if defined(_OPENMP) && defined(__linux__)

/// Linux flags a process from its fork until it runs a new program.
bool is_forked_without_exec() {
  constexpr unsigned fork_no_exec = 0x40;  // PF_FORKNOEXEC
  std::string status;
  std::getline(std::ifstream("/proc/self/stat"), status, '\0');
  // The flags are the seventh field after the program's name, which may hold any character.
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string skipped;
  for (int field = 1; field < 7; ++field) {
    fields >> skipped;
  }
  unsigned flags = 0;
  fields >> flags;
  return (flags & fork_no_exec) != 0;
}

template <class Function>
bool holds_function(const dl_phdr_info& library, Function* function) {
  const auto offset = reinterpret_cast<std::uintptr_t>(function) - library.dlpi_addr;
  return std::ranges::any_of(
      std::span(library.dlpi_phdr, library.dlpi_phnum), [&](const auto& segment) {
        return segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz;
      });
}

/// Libraries are listed as they were loaded, so an OpenMP that came in with this one follows it.
bool was_openmp_loaded_first() {
  enum : std::uint8_t { go_on, ours, openmp };
  const auto visit = [](dl_phdr_info* library, std::size_t, void*) -> int {
    if (holds_function(*library, &is_forked_without_exec)) {
      return ours;
    }
    return holds_function(*library, &omp_get_max_threads) ? openmp : go_on;
  };
  return dl_iterate_phdr(visit, nullptr) == openmp;
}

/// No handler of ours has seen a fork that came before this library was loaded.
bool inherited_before_loading() { return is_forked_without_exec() && was_openmp_loaded_first(); }

#else

bool inherited_before_loading() { return false; }

#endif

std::atomic<bool> is_openmp_inherited{inherited_before_loading()};
[[maybe_unused]] const int watching_forks =
    pthread_atfork(nullptr, nullptr, [] { is_openmp_inherited = true; });

}  // namespace

bool has_inherited_openmp() { return is_openmp_inherited; }

}  // namespace eigenscape::detail
