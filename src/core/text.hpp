#pragma once

#include <complex>
#include <locale>
#include <sstream>
#include <string>

#include "eigenscape/error.hpp"

namespace eigenscape::detail {

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  (out << ... << parts);
  return out.str();
}

template <class T>
std::string digits(T value, int count) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out.precision(count);
  out << std::real(value);
  if (std::imag(value) != 0) {
    out << std::showpos << std::imag(value) << 'i';
  }
  return out.str();
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw InvalidArgument(text(parts...));
}

}  // namespace eigenscape::detail
