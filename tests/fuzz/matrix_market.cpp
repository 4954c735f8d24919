// Any text is refused in printable words, or becomes sound CSR arrays that survive being written.
#include "eigenscape/matrix_market.hpp"

#include <algorithm>
#include <array>

#include "backend/sparse_arrays.hpp"
#include "fuzz/targets.hpp"

namespace eigenscape::fuzz {
namespace {

/// The first byte may choose a banner, so that most inputs get past it.
std::string with_banner(std::string_view bytes) {
  if (bytes.empty() || bytes[0] == '%') {
    return std::string(bytes);
  }
  const unsigned choice = static_cast<unsigned char>(bytes[0]);
  const std::array formats{"coordinate ", "array "};
  const std::array fields{"real ", "complex ", "pattern ", "integer "};
  const std::array symmetries{"general\n", "symmetric\n", "skew-symmetric\n", "hermitian\n"};
  return std::string("%%MatrixMarket matrix ") + formats[choice % 2] + fields[choice / 2 % 4] +
         symmetries[choice / 8 % 4] + std::string(bytes.substr(1));
}

template <class T>
std::string written(const SparseMatrix<T>& A) {
  std::ostringstream out;
  out.precision(17);
  out << "%%MatrixMarket matrix coordinate " << (detail::is_complex<T> ? "complex" : "real")
      << " general\n"
      << A.rows << ' ' << A.cols << ' ' << A.values.size() << '\n';
  detail::visit_entries(A.view(), [&](Index i, Index j, detail::Wide<T> value) {
    out << i + 1 << ' ' << j + 1 << ' ' << std::real(value);
    if (detail::is_complex<T>) {
      out << ' ' << std::imag(value);
    }
    out << '\n';
  });
  return out.str();
}

template <class T>
void check_parsed(const SparseMatrix<T>& A, const MatrixMarketHeader& header) {
  require(A.rows == header.rows && A.cols == header.cols, "the size is the header's");
  require(std::ssize(A.values) >= header.entries && std::ssize(A.values) <= 2 * header.entries,
          "each entry is stored once or twice");
  detail::check_offsets(A.view());
  detail::check_indices(A.view());
  const auto again = parse_matrix_market<T>(written(A));
  const auto is_same = [](T a, T b) { return a == b || std::isnan(std::real(a) + std::imag(a)); };
  require(again.offsets == A.offsets && again.indices == A.indices &&
              std::ranges::equal(A.values, again.values, is_same),
          "a matrix that is written out is read back");
}

template <class T>
void parse_and_check(std::string_view contents) {
  MatrixMarketHeader header;
  SparseMatrix<T> A;
  try {
    header = parse_matrix_market_header(contents);
    // Sizes that fit in memory, but only just, would be honoured at great length.
    if (header.rows > 2000 && header.rows < 2'000'000'000) {
      return;
    }
    A = parse_matrix_market<T>(contents);
  } catch (const InvalidArgument& error) {
    const std::string_view message = error.what();
    require(message.size() < 300 && message.ends_with('.') &&
                std::ranges::all_of(message, [](char c) { return c >= ' ' && c <= '~'; }),
            "a refusal is a short, printable sentence");
    return;
  }
  check_parsed(A, header);
}

}  // namespace

void matrix_market(std::string_view bytes) {
  // Unlike a string, this has no terminator to hide a read past the end.
  const std::string text = with_banner(bytes);
  const std::vector<char> exact(text.begin(), text.end());
  const std::string_view contents(exact.data(), exact.size());
  if (bytes.size() % 2 == 0) {
    parse_and_check<float>(contents);
  } else {
    parse_and_check<std::complex<double>>(contents);
  }
}

}  // namespace eigenscape::fuzz
