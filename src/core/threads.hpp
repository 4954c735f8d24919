// How many threads this process may use.
#pragma once

#include <cstddef>
#include <string_view>

namespace eigenscape::detail {

/// Empty if the variable is not set.
std::string_view environment(const char* name);

/// Equal for processes of one machine that share their cores, or a quota that is tighter.
std::size_t identity_of_cores();

/// Divides this thread's OpenMP threads among the processes, unless the user has set their number.
/// Returns OpenMP's setting before.
int share_cores(int processes);
void set_thread_count(int threads);

}  // namespace eigenscape::detail
