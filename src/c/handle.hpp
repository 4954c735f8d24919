// What the C interface's calls share: the operator behind a handle, and exceptions as codes.
#pragma once

#include <exception>
#include <memory>
#include <new>
#include <string>
#include <variant>

#include "core/text.hpp"
#include "eigenscape.h"
#include "eigenscape/operator.hpp"

struct eigenscape_operator {
  std::shared_ptr<const void> pattern;  ///< A copy from 0, if the user's counts from 1.
  std::variant<eigenscape::Operator<float>, eigenscape::Operator<double>,
               eigenscape::Operator<std::complex<float>>,
               eigenscape::Operator<std::complex<double>>>
      typed;
};

namespace eigenscape::detail {

struct CallbackFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline thread_local std::string last_message;

/// Runs a call that returns its code. No exception may reach C.
template <class Call>
int as_code(Call call) noexcept {
  const auto fail = [](int code, const char* message) {
    try {
      last_message = message;
    } catch (const std::bad_alloc&) {
      last_message.clear();
    }
    return code;
  };
  try {
    last_message.clear();
    return call();
  } catch (const InvalidArgument& error) {
    return fail(EIGENSCAPE_INVALID_ARGUMENT, error.what());
  } catch (const CallbackFailure& error) {
    return fail(EIGENSCAPE_CALLBACK_FAILED, error.what());
  } catch (const std::bad_alloc&) {
    return fail(EIGENSCAPE_OUT_OF_MEMORY, "out of memory. Choose a smaller k.");
  } catch (const std::exception& error) {
    return fail(EIGENSCAPE_INTERNAL_ERROR, error.what());
  } catch (...) {
    return fail(EIGENSCAPE_CALLBACK_FAILED, "the callback threw an exception.");
  }
}

template <class Pointer>
void require_given(Pointer pointer, std::string_view role) {
  if (pointer == nullptr) {
    refuse(role, " is a null pointer. Pass a valid one.");
  }
}

}  // namespace eigenscape::detail
