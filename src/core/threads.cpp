#include "core/threads.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <future>
#include <string>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "core/control_group.hpp"
#include "core/forks.hpp"
#include "eigenscape/runtime.hpp"

namespace eigenscape {
namespace {

int openmp_setting() {
#ifdef _OPENMP
  return omp_get_max_threads();
#else
  return 1;
#endif
}

/// OpenMP's setting, cut to the CPU quota unless the user has chosen it. More threads would spend
/// the quota early in each period, much of it by spinning, and then all be stopped.
int threads_within_quota() {
  const int setting = openmp_setting();
  const double allowed = std::ceil(detail::ControlGroup::own().cores());
  if (setting <= allowed) {
    return setting;
  }
  // omp_set_num_threads acts on its caller alone, so a new thread still sees the default.
  static const int unchosen = detail::environment("OMP_NUM_THREADS").empty()
                                  ? std::async(std::launch::async, openmp_setting).get()
                                  : 0;
  return setting == unchosen ? static_cast<int>(allowed) : setting;
}

}  // namespace

int thread_count() {
#ifdef _OPENMP
  if (detail::has_inherited_openmp() || omp_in_parallel() != 0) {
    return 1;
  }
#endif
  return threads_within_quota();
}

namespace detail {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::size_t identity_of_cores() {
  std::string identity(256, '\0');
  gethostname(identity.data(), identity.size());
  if (threads_within_quota() < openmp_setting()) {
    return std::hash<std::string>{}(identity + ControlGroup::own().quota_folder());
  }
#ifdef __linux__
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof(cores), &cores);
  identity.append(reinterpret_cast<const char*>(&cores), sizeof(cores));
#endif
  return std::hash<std::string>{}(identity);
}

int share_cores(int processes) {
  const int usual = openmp_setting();
  if (environment("OMP_NUM_THREADS").empty()) {
    set_thread_count(std::max(1, thread_count() / processes));
  }
  return usual;
}

void set_thread_count([[maybe_unused]] int threads) {
#ifdef _OPENMP
  omp_set_num_threads(threads);
#endif
}

}  // namespace detail
}  // namespace eigenscape
