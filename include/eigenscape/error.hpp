#pragma once

#include <stdexcept>

namespace eigenscape {

/// Bad input. The message names the cause, the place and the remedy.
class InvalidArgument : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

}  // namespace eigenscape
