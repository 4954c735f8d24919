#pragma once

#include <cstdlib>
#include <string>

namespace eigenscape::test {

/// How often a test of chances draws. EIGENSCAPE_DRAWS may ask for more.
inline int draws_or(int usual) {
  const char* asked = std::getenv("EIGENSCAPE_DRAWS");
  return asked != nullptr ? std::stoi(asked) : usual;
}

}  // namespace eigenscape::test
