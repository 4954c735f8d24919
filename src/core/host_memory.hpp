#pragma once

#include <cstddef>
#include <memory>

#include "eigenscape/runtime.hpp"

namespace eigenscape::detail {

/// The least of the machine's memory, the control group's limit and the process's own. It does not
/// depend on what is in use, so plans that rest on it repeat.
double installed_bytes();

/// Whether an array is so large that each pass over it may come from a disk: it exceeds the memory,
/// or is mapped from a file and would take a quarter of it.
bool is_out_of_core(const void* data, double bytes);

/// Uninitialised memory on a cache line, and on huge pages if large.
std::shared_ptr<void> allocate_host(std::size_t bytes);

}  // namespace eigenscape::detail
