#pragma once

#include <gtest/gtest.h>

#include "backend/cpu/cpu_backend.hpp"

namespace eigenscape::test {

/// Runs the check on every instruction set this machine has, on one thread and on three.
template <class Check>
void on_every_cpu(Check check) {
  for (const detail::KernelTable* table : detail::supported_kernels()) {
    for (const int threads : {1, 3}) {
      SCOPED_TRACE(testing::Message() << table->name << " on " << threads << " threads");
      check(detail::Cpu{.table = table, .threads = threads, .work_per_thread = 1});
    }
  }
}

}  // namespace eigenscape::test
