#pragma once

#include "backend/backend.hpp"
#include "backend/cpu/cpu.hpp"
#include "core/host_memory.hpp"

namespace eigenscape::detail {

/// Its entries are not set.
template <Scalar T>
Tall<T> host_block(Index rows, Index cols, Order order) {
  const Index stride = padded_stride<T>(rows);
  require_memory(static_cast<double>(stride) * static_cast<double>(cols) * sizeof(T),
                 "the solver's workspace", "Choose a smaller k.");
  auto memory = allocate_host(static_cast<std::size_t>(stride * cols) * sizeof(T));
  T* data = static_cast<T*>(memory.get());
  const bool by_rows = order == Order::row_major;
  return {{data, rows, cols, by_rows ? cols : 1, by_rows ? 1 : stride}, std::move(memory)};
}

}  // namespace eigenscape::detail
