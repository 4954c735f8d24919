// swapcontext asks the system each time, so it only makes the stacks, and _longjmp changes them.
#include "emulator/fibers.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <csetjmp>
#include <utility>

namespace emulator {
namespace {

/// No power of two, so that the stacks' tops do not compete for one place in the cache.
constexpr std::size_t stack_bytes = (1 << 16) + 576;

char* const stacks =
    static_cast<char*>(mmap(nullptr, most_fibers* stack_bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));

std::jmp_buf host;
std::jmp_buf at_start[most_fibers];
std::jmp_buf paused[most_fibers];
bool has_begun[most_fibers];
unsigned fibers_made = 0;
void (*task)() = nullptr;

void wait_at_start() {
  if (_setjmp(at_start[fibers_made]) == 0) {
    _longjmp(host, 1);
  }
  task();
}

void make_fiber() {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = stacks + fibers_made * stack_bytes;
  context.uc_stack.ss_size = stack_bytes;
  makecontext(&context, wait_at_start, 0);
  if (_setjmp(host) == 0) {
    setcontext(&context);
  }
  ++fibers_made;
}

[[noreturn]] void resume(unsigned fiber) {
  _longjmp(std::exchange(has_begun[fiber], true) ? paused[fiber] : at_start[fiber], 1);
}

}  // namespace

const Range fiber_stacks(stacks, most_fibers* stack_bytes);

void enter_fibers(unsigned count, unsigned first, void (*begin)()) {
  while (fibers_made < count) {
    make_fiber();
  }
  std::fill_n(has_begun, count, false);
  task = begin;
  if (_setjmp(host) == 0) {
    resume(first);
  }
}

void switch_fibers(unsigned from, unsigned to) {
  if (_setjmp(paused[from]) == 0) {
    resume(to);
  }
}

void leave_fibers() { _longjmp(host, 1); }

}  // namespace emulator
