#include <numeric>

#include "core/host_memory.hpp"
#include "core/scalars.hpp"
#include "eigenscape/matrix_market.hpp"
#include "io/lines.hpp"

namespace eigenscape {
namespace detail {
namespace {

using Coordinate = std::int32_t;
constexpr Index most = std::numeric_limits<Coordinate>::max() - 1;

enum class Symmetry { general, symmetric, skew, hermitian };

struct Layout : MatrixMarketHeader {
  bool is_pattern = false;
  Symmetry symmetry = Symmetry::general;
};

template <class T>
struct Triplet {
  Coordinate row;
  Coordinate col;
  T value;
};

std::string lower_case(std::string_view word) {
  std::string lower(word);
  std::ranges::transform(lower, lower.begin(), [](char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  });
  return lower;
}

/// The position of the next word among the choices.
std::ptrdiff_t choose(Lines& lines, std::initializer_list<std::string_view> choices) {
  const std::string word = lower_case(lines.word());
  const auto* found = std::ranges::find(choices, word);
  if (found == choices.end()) {
    std::string listed;
    for (const std::string_view choice : choices) {
      listed += text(listed.empty() ? "" : ", ", choice);
    }
    lines.fail("the banner has ", Lines::quoted(word), " where it needs one of: ", listed, ".");
  }
  return found - choices.begin();
}

Layout parse_banner(Lines& lines) {
  // Matching only the ending admits a byte order mark and a single percent sign.
  if (!lines.advance() || !lower_case(lines.word()).ends_with("%matrixmarket")) {
    refuse(
        "this is no Matrix Market file. Its first line must be a banner such as "
        "'%%MatrixMarket matrix coordinate real symmetric'.");
  }
  Layout layout;
  choose(lines, {"matrix"});
  layout.is_dense = choose(lines, {"array", "coordinate"}) == 0;
  const auto field =
      choose(lines, {"complex", "pattern", "real", "integer", "double", "unsigned-integer"});
  layout.is_complex = field == 0;
  layout.is_pattern = field == 1;
  layout.symmetry =
      static_cast<Symmetry>(choose(lines, {"general", "symmetric", "skew-symmetric", "hermitian"}));
  if (layout.is_dense && layout.is_pattern) {
    lines.fail("an array cannot be a pattern. Correct the banner.");
  }
  return layout;
}

Layout parse_layout(Lines& lines) {
  Layout layout = parse_banner(lines);
  if (!lines.advance_to_data('%')) {
    refuse("the file ends before its size line. It is truncated: fetch or write it again.");
  }
  layout.rows = lines.number<Index>("the number of rows");
  layout.cols = lines.number<Index>("the number of columns");
  layout.entries = layout.is_dense ? 0 : lines.number<Index>("the number of entries");
  lines.expect_end();
  if (std::min({layout.rows, layout.cols, layout.entries}) < 0) {
    lines.fail("a size is negative. Correct that line.");
  }
  if (layout.symmetry != Symmetry::general && layout.rows != layout.cols) {
    lines.fail("a ", layout.rows, " x ", layout.cols,
               " matrix has no symmetry. Write 'general' in the banner.");
  }
  if (layout.is_dense && std::max(layout.rows, layout.cols) <= most) {
    const Index n = layout.rows;
    layout.entries = layout.symmetry == Symmetry::general ? n * layout.cols
                     : layout.symmetry == Symmetry::skew  ? n * (n - 1) / 2
                                                          : n * (n + 1) / 2;
  }
  if (std::max({layout.rows, layout.cols, layout.entries}) > most) {
    lines.fail("a ", layout.rows, " x ", layout.cols, " matrix",
               layout.is_dense ? "" : text(" with ", layout.entries, " entries"),
               " is too large to read into memory: the limit is ", most,
               " rows, columns or entries. Check the size line.");
  }
  return layout;
}

Coordinate parse_coordinate(Lines& lines, std::string_view axis, Index size) {
  const auto index = lines.number<Index>(axis);
  if (index < 1 || index > size) {
    lines.fail(axis, " is ", index, ", outside 1 to ", size,
               ". Indices count from 1; check the size line.");
  }
  return static_cast<Coordinate>(index - 1);
}

template <class T>
T parse_value(Lines& lines, const Layout& layout) {
  T value = layout.is_pattern ? 1 : lines.number<Real<T>>("a number");
  if constexpr (is_complex<T>) {
    if (layout.is_complex) {
      value.imag(lines.number<Real<T>>("an imaginary part"));
    }
  }
  lines.expect_end();
  return value;
}

template <class T>
std::vector<Triplet<T>> parse_entries(Lines& lines, const Layout& layout) {
  std::vector<Triplet<T>> triplets;
  // The header is trusted only as far as the file is long enough to bear it out.
  triplets.reserve(std::min<std::size_t>(layout.entries, lines.bytes_left() / 2 + 1));
  const auto first_row = [&](Coordinate col) {
    return layout.symmetry == Symmetry::general ? 0
                                                : col + (layout.symmetry == Symmetry::skew ? 1 : 0);
  };
  Coordinate col = 0;
  Coordinate row = first_row(col);
  while (lines.advance_to_data('%')) {
    if (std::ssize(triplets) == layout.entries) {
      lines.fail("more than the ", layout.entries,
                 " entries that the header promises. Correct the size line.");
    }
    if (!layout.is_dense) {
      row = parse_coordinate(lines, "the row index", layout.rows);
      col = parse_coordinate(lines, "the column index", layout.cols);
    }
    triplets.push_back({row, col, parse_value<T>(lines, layout)});
    if (layout.is_dense && ++row == layout.rows) {
      row = first_row(++col);
    }
  }
  if (std::ssize(triplets) < layout.entries) {
    refuse("the header promises ", layout.entries, " entries, but the file ends after ",
           triplets.size(), ". It is truncated: fetch or write it again.");
  }
  return triplets;
}

/// Mirroring a file that already lists both triangles would silently double them.
template <class T>
void refuse_both_triangles(const std::vector<Triplet<T>>& triplets) {
  const auto is_upper = [](const Triplet<T>& t) { return t.row < t.col; };
  const auto is_lower = [](const Triplet<T>& t) { return t.row > t.col; };
  if (std::ranges::none_of(triplets, is_upper) || std::ranges::none_of(triplets, is_lower)) {
    return;
  }
  std::vector<std::pair<Coordinate, Coordinate>> lower;
  for (const Triplet<T>& t : triplets) {
    if (is_lower(t)) {
      lower.emplace_back(t.row, t.col);
    }
  }
  std::ranges::sort(lower);
  for (const Triplet<T>& t : triplets) {
    if (is_upper(t) && std::ranges::binary_search(lower, std::pair(t.col, t.row))) {
      refuse("the banner declares a symmetry, yet both (", t.row + 1, ", ", t.col + 1, ") and (",
             t.col + 1, ", ", t.row + 1,
             ") are listed. Keep one triangle, or write 'general' in the banner.");
    }
  }
}

template <class T>
SparseMatrix<T> from_triplets(const std::vector<Triplet<T>>& triplets, const Layout& layout) {
  const auto for_each_entry = [&](auto visit) {
    for (const auto& [row, col, value] : triplets) {
      visit(row, col, value);
      if (layout.symmetry != Symmetry::general && row != col) {
        visit(col, row,
              layout.symmetry == Symmetry::hermitian ? conjugate(value)
              : layout.symmetry == Symmetry::skew    ? -value
                                                     : value);
      }
    }
  };
  SparseMatrix<T> A{layout.rows, layout.cols, std::vector<Coordinate>(layout.rows + 1)};
  Index total = 0;
  for_each_entry([&](Coordinate row, Coordinate /*col*/, T /*value*/) {
    if (++total > most) {
      refuse("with both triangles the matrix has more than the ", most,
             " entries that can be read.");
    }
    ++A.offsets[row];
  });
  std::exclusive_scan(A.offsets.begin(), A.offsets.end(), A.offsets.begin(), 0);
  A.indices.resize(total);
  A.values.resize(total);
  std::vector<Coordinate> next = A.offsets;
  for_each_entry([&](Coordinate row, Coordinate col, T value) {
    A.indices[next[row]] = col;
    A.values[next[row]++] = value;
  });
  return A;
}

}  // namespace
}  // namespace detail

MatrixMarketHeader parse_matrix_market_header(std::string_view contents) {
  detail::Lines lines(contents);
  return detail::parse_layout(lines);
}

template <Scalar T>
SparseMatrix<T> parse_matrix_market(std::string_view contents) {
  detail::Lines lines(contents);
  const detail::Layout layout = detail::parse_layout(lines);
  if (layout.is_complex && !detail::is_complex<T>) {
    detail::refuse("the matrix is complex. Read it with read_matrix_market<std::complex<double>>.");
  }
  // A few dozen vectors count too: without room for them, nothing can be done with the matrix.
  const std::size_t copies = layout.symmetry == detail::Symmetry::general ? 1 : 2;
  const std::size_t per_entry =
      sizeof(detail::Triplet<T>) + copies * (sizeof(T) + sizeof(detail::Coordinate));
  require_memory(static_cast<double>(contents.size() + layout.entries * per_entry) +
                     static_cast<double>(std::max(layout.rows, layout.cols)) * 32 * sizeof(T),
                 detail::text("a ", layout.rows, " x ", layout.cols, " matrix with ",
                              layout.entries, " entries"),
                 "Check the size line, or use a larger machine.");
  const std::vector<detail::Triplet<T>> triplets = detail::parse_entries<T>(lines, layout);
  if (layout.symmetry != detail::Symmetry::general) {
    detail::refuse_both_triangles(triplets);
  }
  return detail::from_triplets(triplets, layout);
}

#define INSTANTIATE(T) template SparseMatrix<T> parse_matrix_market<T>(std::string_view);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape
