#pragma once

#include <algorithm>
#include <charconv>
#include <string_view>
#include <type_traits>

#include "core/text.hpp"

namespace eigenscape::detail {

/// Walks text line by line and word by word, and says where a fault lies.
class Lines {
 public:
  explicit Lines(std::string_view contents) : rest_(contents) {}

  /// Moves to the next line that is not blank. Lines end in LF, CR LF or CR.
  bool advance() {
    while (!rest_.empty()) {
      const auto length = static_cast<std::size_t>(
          std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; }) -
          rest_.begin());
      line_ = rest_.substr(0, length);
      rest_.remove_prefix(length);
      rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest_.size()));
      ++number_;
      skip_blanks();
      if (!line_.empty()) {
        return true;
      }
    }
    return false;
  }

  /// As `advance`, but past comments too.
  bool advance_to_data(char comment) {
    while (advance()) {
      if (line_.front() != comment) {
        return true;
      }
    }
    return false;
  }

  /// Empty at the end of the line.
  std::string_view word() {
    const std::string_view found(line_.begin(), std::ranges::find_if(line_, is_blank));
    line_.remove_prefix(found.size());
    skip_blanks();
    return found;
  }

  template <class Number>
  Number number(std::string_view meaning) {
    const std::string_view found = word();
    Number value{};
    std::errc fault = parse(found, value);
    if (fault == std::errc::invalid_argument) {
      fault = parse(with_c_exponent(found), value);
    }
    if (fault == std::errc::result_out_of_range) {
      fail(quoted(found), " is too large for ",
           std::is_integral_v<Number>      ? "an index or a size. Correct that line."
           : std::is_same_v<Number, float> ? "single precision. Read it in double precision."
                                           : "double precision. Scale the matrix down.");
    }
    if (fault != std::errc{}) {
      fail("expected ", meaning, " but found ",
           found.empty() ? "the end of the line" : quoted(found),
           rest_.empty() ? ". The file may be truncated: fetch or write it again."
                         : ". Correct that line.");
    }
    return value;
  }

  void expect_end() {
    if (!line_.empty() && line_.front() != '%') {
      fail("unexpected ", quoted(word()), ". Check that the first line describes the entries.");
    }
  }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    refuse("line ", number_, ": ", parts...);
  }

  /// Of the line.
  [[nodiscard]] std::string_view rest() const { return line_; }
  [[nodiscard]] std::size_t bytes_left() const { return rest_.size(); }

  /// Short and printable, whatever the file holds.
  static std::string quoted(std::string_view found) {
    std::string shown(found.substr(0, 40));
    std::ranges::replace_if(
        shown, [](char c) { return c < ' ' || c > '~'; }, '?');
    return "'" + shown + "'";
  }

 private:
  /// Out of range means too large: what is too small becomes zero.
  template <class Number>
  static std::errc parse(std::string_view digits, Number& value) {
    const char* end = digits.data() + digits.size();
    const bool has_plus = digits.starts_with('+') && !digits.starts_with("+-");
    const auto parsed = std::from_chars(digits.data() + (has_plus ? 1 : 0), end, value);
    if (parsed.ptr != end) {
      return std::errc::invalid_argument;
    }
    if (parsed.ec == std::errc::result_out_of_range && is_below_one(digits)) {
      value = 0;
      return {};
    }
    return parsed.ec;
  }

  /// Of a well-formed number that is far from one, and whose exponent may fit no integer.
  static bool is_below_one(std::string_view digits) {
    const std::string_view mantissa = digits.substr(0, digits.find_first_of("eE"));
    const auto point = static_cast<double>(std::min(mantissa.find('.'), mantissa.size()));
    const auto leading = static_cast<double>(mantissa.find_first_of("123456789"));
    double exponent = 0;
    for (const char c : digits.substr(mantissa.size())) {
      exponent = is_digit(c) ? 10 * exponent + (c - '0') : exponent;
    }
    const bool is_negative = digits.find('-', mantissa.size()) != std::string_view::npos;
    return point - leading + (is_negative ? -exponent : exponent) < 0;
  }

  /// Fortran writes 1.5D+03, and drops the letter before three digits: 1.5-300.
  static std::string with_c_exponent(std::string_view digits) {
    std::string changed(digits);
    std::ranges::replace_if(
        changed, [](char c) { return c == 'D' || c == 'd'; }, 'e');
    const std::size_t sign = std::min(changed.find_last_of("+-"), changed.size());
    if (changed.find('.') < sign && changed.size() - sign == 4 && is_digit(changed[sign - 1])) {
      changed.insert(sign, 1, 'e');
    }
    return changed;
  }

  static bool is_digit(char c) { return c >= '0' && c <= '9'; }

  static bool is_blank(char c) { return c == ' ' || c == '\t'; }

  void skip_blanks() { line_ = {std::ranges::find_if_not(line_, is_blank), line_.end()}; }

  std::string_view rest_;
  std::string_view line_;
  std::size_t number_ = 0;
};

}  // namespace eigenscape::detail
