// Preloaded, it gives a process eight cores, and the control groups listed in its working folder.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

static FILE* open_with(const char* name, const char* path, const char* mode) {
  FILE* (*usual)(const char*, const char*) = dlsym(RTLD_NEXT, name);
  const int is_mocked = !strcmp(path, "/proc/self/cgroup") ||
                        !strcmp(path, "/proc/self/mountinfo") || !strcmp(path, "/proc/meminfo");
  return usual(is_mocked ? strrchr(path, '/') + 1 : path, mode);
}

FILE* fopen(const char* path, const char* mode) { return open_with("fopen", path, mode); }
FILE* fopen64(const char* path, const char* mode) { return open_with("fopen64", path, mode); }

int pthread_getaffinity_np(pthread_t thread, size_t size, cpu_set_t* cores) {
  CPU_ZERO_S(size, cores);
  for (int core = 0; core < 8; ++core) {
    CPU_SET_S(core, size, cores);
  }
  return 0;
}
