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
/// The same, but a large block goes back to the system when it is freed. The heap would keep it,
/// to no use if none of its size follows.
std::shared_ptr<void> allocate_once(std::size_t bytes);

/// Gives what the heap holds unused back to the system, if the next job is this large.
void make_room_for(double bytes);

}  // namespace eigenscape::detail
