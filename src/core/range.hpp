#pragma once

#include <algorithm>

#include "eigenscape/scalar.hpp"

namespace eigenscape::detail {

struct Range {
  Index first = 0;
  Index last = 0;

  [[nodiscard]] Index size() const { return last - first; }
};

template <class Visit>
void for_each_chunk(Range range, Index size, Visit visit) {
  for (Index first = range.first; first < range.last; first += size) {
    visit(Range{first, std::min(first + size, range.last)});
  }
}

}  // namespace eigenscape::detail
