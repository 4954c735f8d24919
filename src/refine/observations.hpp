#pragma once

#include <functional>

#include "backend/host.hpp"
#include "core/random.hpp"
#include "eigenscape/sparse.hpp"

namespace eigenscape::detail {

enum Side { row_side, column_side };

/// The entries seen of a matrix Y, as those of a symmetric CSR matrix: Y itself, or [0 Y; Yᵀ 0].
/// So each row and each column is a line, and its entries name other lines.
struct Observations : SparseMatrix<double> {
  Index height = 0;  ///< Of Y.
  Index width = 0;
  bool is_symmetric = false;
  double unit = 1;    ///< The values are in multiples of this power of two, and at most about one.
  Index count = 0;    ///< Of distinct observations.
  Index repeats = 0;  ///< Entries that were averaged into others.
  /// Each line's entries from here on are held out.
  std::vector<std::int32_t> fitted_ends = {};

  [[nodiscard]] Range lines(Side side) const {
    return side == row_side ? Range{0, height} : Range{rows - width, rows};
  }
  [[nodiscard]] Index length(Index line) const { return offsets[line + 1] - offsets[line]; }
  /// The rows' entries: the observations, and in a symmetric matrix their mirror images too.
  [[nodiscard]] std::span<const double> row_values() const {
    return std::span(values).first(offsets[height]);
  }
  [[nodiscard]] double share_seen() const;
  /// Into how many groups the lines with entries fall, where no entry joins two groups.
  [[nodiscard]] Index groups() const;
  /// Marks the lines that can be reached from one, along the entries p for which joins(p) holds.
  void reach(Index from, std::vector<bool>& is_reached,
             const std::function<bool(Index)>& joins) const;
  /// The entries between the lines that are kept, with rows and columns as lines of their own even
  /// if Y is symmetric. `kept` has a value for each of those.
  [[nodiscard]] Observations two_sided(const std::vector<bool>& kept) const;

  /// A draw in (−1, 1) that an entry shares with its mirror image.
  [[nodiscard]] double draw(const RandomColumn& source, Index line, Index p) const {
    const Index other = indices[p];
    return source.at<double>(std::min(line, other) * rows + std::max(line, other));
  }

  /// Moves a random share of the entries to the ends of their lines, and sets `fitted_ends`.
  void hold_out(double share, std::uint64_t seed);

  /// Calls visit(some of the lines) in parallel.
  void for_lines(const std::function<void(Range)>& visit) const;
  /// Calls visit(line, p) for each entry, in parallel over the lines.
  template <class Visit>
  void for_entries(Visit visit) const {
    for_lines([&](Range some) {
      for (Index line = some.first; line < some.last; ++line) {
        for (Index p = offsets[line]; p < offsets[line + 1]; ++p) {
          visit(line, p);
        }
      }
    });
  }
  /// One of `parts` pieces of these lines, where a line costs as much as `overhead` entries.
  [[nodiscard]] Range piece(Range among, Index overhead, int part, int parts) const;
};

}  // namespace eigenscape::detail
