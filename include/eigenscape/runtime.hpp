#pragma once

#include <complex>
#include <string_view>

namespace eigenscape {

/// The kernels chosen for this processor: "x86-64-v4", "x86-64-v3" or "baseline".
[[nodiscard]] std::string_view instruction_set();

/// How many threads a call would use. OpenMP's settings steer it; without them, a CPU quota caps
/// it.
[[nodiscard]] int thread_count();

/// Refuses a job that cannot fit, before the system kills the process for it. The limits are the
/// machine's, the control group's and the process's own.
/// @throws InvalidArgument "`job` needs … GB of memory, but … `remedy`".
void require_memory(double bytes, std::string_view job, std::string_view remedy);

/// LAPACK's divide-and-conquer eigensolvers, with 32-bit integers.
struct Lapack {
  void (*dsyevd)(char* job, char* triangle, int* n, double* a, int* lda, double* values,
                 double* work, int* lwork, int* iwork, int* liwork, int* info) = nullptr;
  void (*zheevd)(char* job, char* triangle, int* n, std::complex<double>* a, int* lda,
                 double* values, std::complex<double>* work, int* lwork, double* rwork, int* lrwork,
                 int* iwork, int* liwork, int* info) = nullptr;
};

/// Speeds up the direct method and large k. Call it once, before any solver runs.
void use_lapack(const Lapack& routines);

}  // namespace eigenscape
