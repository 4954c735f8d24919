#pragma once

#include <array>
#include <charconv>
#include <complex>
#include <concepts>
#include <string>
#include <string_view>

#include "eigenscape/error.hpp"

namespace eigenscape::detail {

/// As a stream with this precision would print it, in any locale.
template <class T>
std::string digits(T value, int count) {
  const auto part = [count](double number) {
    std::array<char, 64> letters{};
    char* first = letters.data();
    return std::string(first, std::to_chars(first, first + letters.size(), number,
                                            std::chars_format::general, count)
                                  .ptr);
  };
  std::string all = part(std::real(value));
  if (const double imaginary = std::imag(value); imaginary != 0) {
    all += std::signbit(imaginary) ? '-' : '+';
    all += part(std::abs(imaginary));
    all += 'i';
  }
  return all;
}

/// A stream would take longer to set up than a small solve does.
template <class... Parts>
std::string text(const Parts&... parts) {
  constexpr int usual_digits = 6;
  std::string all;
  const auto append = [&]<class Part>(const Part& part) {
    if constexpr (std::floating_point<Part>) {
      all += digits(part, usual_digits);
    } else if constexpr (std::same_as<Part, bool>) {
      all += part ? "true" : "false";
    } else if constexpr (std::integral<Part> && !std::same_as<Part, char>) {
      all += std::to_string(part);
    } else {
      all += part;
    }
  };
  (append(parts), ...);
  return all;
}

/// Such as "1 edge" and "2 edges".
template <std::integral Count>
std::string counted(Count count, std::string_view noun) {
  return text(count, " ", noun, count == 1 ? "" : "s");
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw InvalidArgument(text(parts...));
}

}  // namespace eigenscape::detail
