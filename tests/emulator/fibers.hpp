// Stacks that take turns on one of the host's threads.
#pragma once

#include "emulator/memory.hpp"

namespace emulator {

/// Eight blocks of 1,024 threads.
constexpr unsigned most_fibers = 8 * 1024;

/// All their stacks.
extern const Range fiber_stacks;

/// Runs `first` of `count` fibers, each of which begins with `begin`, until one calls
/// `leave_fibers`. `begin` must not return. Stacks are dropped, and not unwound.
void enter_fibers(unsigned count, unsigned first, void (*begin)());
void switch_fibers(unsigned from, unsigned to);
[[noreturn]] void leave_fibers();

}  // namespace emulator
