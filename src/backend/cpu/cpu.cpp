#include "backend/cpu/cpu.hpp"

#include <atomic>
#include <chrono>
#include <ctime>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "core/forks.hpp"
#include "eigenscape/runtime.hpp"

namespace eigenscape {
namespace {

using Clock = std::chrono::steady_clock;

/// Until then another pool's threads may be spinning, and parts run faster one after the other.
thread_local Clock::time_point crowded_until;

/// The processor time of all threads but this one.
double seconds_of_other_threads() {
  const auto seconds = [](clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  };
  return seconds(CLOCK_PROCESS_CPUTIME_ID) - seconds(CLOCK_THREAD_CPUTIME_ID);
}

}  // namespace

std::string_view instruction_set() { return detail::supported_kernels().front()->name; }

namespace detail {

const std::vector<const KernelTable*>& supported_kernels() {
  static const std::vector<const KernelTable*> tables = [] {
    std::vector<const KernelTable*> found;
#ifdef EIGENSCAPE_X86_KERNELS
    __builtin_cpu_init();
    const bool v3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi2");
    if (v3 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw")) {
      found.push_back(&kernels_v4);
    }
    if (v3) {
      found.push_back(&kernels_v3);
    }
#endif
    found.push_back(&kernels_baseline);
    const auto chosen =
        std::ranges::find(found, environment("EIGENSCAPE_INSTRUCTION_SET"), &KernelTable::name);
    return chosen == found.end() ? found : std::vector(chosen, found.end());
  }();
  return tables;
}

bool allows_copies() { return environment("EIGENSCAPE_COPIES") != "0"; }

int Cpu::parts_for(Index work) const {
  if (static_cast<double>(work) < 2 * work_per_thread) {
    return 1;
  }
  const double most = threads > 0 ? threads : thread_count();
  return static_cast<int>(std::clamp(static_cast<double>(work) / work_per_thread, 1.0, most));
}

void run_several_parts(int parts, const std::function<void(int)>& task) {
#ifdef _OPENMP
  if (parts > 1 && !has_inherited_openmp() && Clock::now() > crowded_until) {
#pragma omp parallel for schedule(static, 1) num_threads(thread_count())
    for (int part = 0; part < parts; ++part) {
      task(part);
    }
    return;
  }
#endif
  for (int part = 0; part < parts; ++part) {
    task(part);
  }
}

void run_with_own_threads(const std::function<void()>& task) {
#ifdef _OPENMP
  if (!has_inherited_openmp() && omp_in_parallel() == 0) {
    omp_pause_resource_all(omp_pause_soft);
  }
#endif
  const double before = seconds_of_other_threads();
  task();
  if (seconds_of_other_threads() - before > 5e-4) {
    crowded_until = Clock::now() + std::chrono::milliseconds(100);
  }
}

void run_pieces(int parts, int each, const std::function<void(int)>& task) {
  run_pieces_by(parts, each, [&](int /*part*/, int piece) { task(piece); });
}

void run_pieces_by(int parts, int each, const std::function<void(int, int)>& task) {
  if (each == 1) {
    return run_parts(parts, [&](int part) { task(part, part); });
  }
  struct alignas(64) Counter {
    std::atomic<int> begun{0};
  };
  std::vector<Counter> counters(parts);
  run_parts(parts, [&](int part) {
    for (int turn = 0; turn < parts; ++turn) {
      const int owner = (part + turn) % parts;
      for (int piece = 0; (piece = counters[owner].begun++) < each;) {
        task(part, owner * each + piece);
      }
    }
  });
}

}  // namespace detail
}  // namespace eigenscape
