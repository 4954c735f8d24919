#include "backend/cpu/cpu.hpp"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <string>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "eigenscape/runtime.hpp"

namespace eigenscape {
namespace {

// A forked child would wait for ever on its parent's OpenMP threads, so it runs alone.
std::atomic<bool> forked{false};
[[maybe_unused]] const int watching_forks = pthread_atfork(nullptr, nullptr, [] { forked = true; });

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

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

std::string_view instruction_set() { return detail::supported_kernels().front()->name; }

int thread_count() {
#ifdef _OPENMP
  return forked || omp_in_parallel() != 0 ? 1 : omp_get_max_threads();
#else
  return 1;
#endif
}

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
  const double most = threads > 0 ? threads : thread_count();
  return static_cast<int>(std::clamp(static_cast<double>(work) / work_per_thread, 1.0, most));
}

std::size_t identity_of_cores() {
  std::string identity(256, '\0');
  gethostname(identity.data(), identity.size());
#ifdef __linux__
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof(cores), &cores);
  identity.append(reinterpret_cast<const char*>(&cores), sizeof(cores));
#endif
  return std::hash<std::string>{}(identity);
}

int share_cores(int processes) {
  const int usual = thread_count();
  if (std::getenv("OMP_NUM_THREADS") == nullptr) {
    set_thread_count(std::max(1, usual / processes));
  }
  return usual;
}

void set_thread_count([[maybe_unused]] int threads) {
#ifdef _OPENMP
  omp_set_num_threads(threads);
#endif
}

void run_parts(int parts, const std::function<void(int)>& task) {
#ifdef _OPENMP
  if (parts > 1 && !forked && Clock::now() > crowded_until) {
#pragma omp parallel for schedule(static, 1)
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
  if (!forked && omp_in_parallel() == 0) {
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
  struct alignas(64) Counter {
    std::atomic<int> begun{0};
  };
  std::vector<Counter> counters(parts);
  run_parts(parts, [&](int part) {
    for (int turn = 0; turn < parts; ++turn) {
      const int owner = (part + turn) % parts;
      for (int piece = 0; (piece = counters[owner].begun++) < each;) {
        task(owner * each + piece);
      }
    }
  });
}

}  // namespace detail
}  // namespace eigenscape
