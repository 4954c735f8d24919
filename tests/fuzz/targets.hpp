#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace eigenscape::fuzz {

void matrix_market(std::string_view bytes);
void sparse_arrays(std::string_view bytes);

inline void require(bool holds, const char* promise) {
  if (!holds) {
    std::fprintf(stderr, "Broken promise: %s\n", promise);
    std::abort();
  }
}

}  // namespace eigenscape::fuzz
