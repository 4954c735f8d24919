#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "backend/cpu/kernel_table.hpp"
#include "core/range.hpp"
#include "core/threads.hpp"

namespace eigenscape::detail {

/// The kernel tables that this processor can run and the user allows, fastest first.
const std::vector<const KernelTable*>& supported_kernels();

/// Whether the user allows copies of a matrix that only serve speed.
bool allows_copies();

/// Which kernels run, on how many threads.
struct Cpu {
  const KernelTable* table = supported_kernels().front();
  int threads = 0;                    ///< 0 follows OpenMP's setting.
  double work_per_thread = 2e4;       ///< In scalars streamed; less does not repay waking a thread.
  double bytes_worth_rounding = 8e6;  ///< A smaller matrix is read from the cache.
  bool streams = false;               ///< Takes every matrix to be out of core.

  template <class T>
  [[nodiscard]] const Kernels<T>& kernels() const {
    if constexpr (std::same_as<T, float>) {
      return table->real32;
    } else if constexpr (std::same_as<T, double>) {
      return table->real64;
    } else if constexpr (std::same_as<T, std::complex<float>>) {
      return table->complex32;
    } else {
      return table->complex64;
    }
  }

  template <class T, class I>
  [[nodiscard]] const SparseKernels<T, I>& sparse_kernels() const {
    if constexpr (sizeof(I) == 4) {
      return kernels<T>().sparse32;
    } else {
      return kernels<T>().sparse64;
    }
  }

  template <class T>
  [[nodiscard]] auto slices_kernel() const {
    if constexpr (std::same_as<T, float>) {
      return table->slices32;
    } else {
      return table->slices64;
    }
  }

  /// Into how many parts to split a job. Results depend on this, never on scheduling.
  [[nodiscard]] int parts_for(Index work) const;
};

void run_several_parts(int parts, const std::function<void(int)>& task);

/// Runs task(0) … task(parts − 1) in parallel. The task must not throw.
template <class Task>
void run_parts(int parts, Task&& task) {
  if (parts == 1) {
    task(0);
  } else {
    run_several_parts(parts, std::ref(task));
  }
}

/// Runs a task that may use another thread pool, without the two pools spinning against each other.
/// How work is split into parts does not change, so neither do the results.
void run_with_own_threads(const std::function<void()>& task);

/// Runs task(0) … task(parts · each − 1). A thread takes its own `each` pieces, and then any that
/// the others have not begun.
void run_pieces(int parts, int each, const std::function<void(int)>& task);
/// The same as task(part, piece), where no two calls at once have the same part.
void run_pieces_by(int parts, int each, const std::function<void(int, int)>& task);

/// One of `parts` even shares of [0, n), cut at cache lines.
inline Range share(Index n, int part, int parts) {
  const auto cut = [&](int at) { return at == parts ? n : n * at / parts / 16 * 16; };
  return {cut(part), cut(part + 1)};
}

/// Calls visit(rows) in parallel, for chunks that cover [0, n) and stay in cache.
template <class Visit>
void for_rows(const Cpu& cpu, Index n, Index cols, Visit visit) {
  const int parts = cpu.parts_for(n * cols);
  run_parts(parts, [&](int part) { for_each_chunk(share(n, part, parts), 512, visit); });
}

/// A column stride of an odd number of cache lines, so that columns fall in different cache sets.
template <class T>
Index padded_stride(Index rows) {
  constexpr Index line = 64 / sizeof(T);
  return ((rows + line - 1) / line / 2 * 2 + 1) * line;
}

}  // namespace eigenscape::detail
