#pragma once

#include <array>

#include "backend/cpu/cpu.hpp"
#include "factor/steps.hpp"
#include "factor/triangle.hpp"

namespace eigenscape::detail {

/// The pivot of an up-to-date column, which starts on the diagonal and has rows of these names.
template <class W>
using PivotRule = std::function<double(std::span<const std::int32_t> names, const W* column)>;

/// A dense Hermitian piece of a matrix under elimination. Its first rows are summed: nothing more
/// will be added to them, so they may be pivots. The others are its border.
template <class W>
class Front {
 public:
  explicit Front(Poller& poller) : poller_(poller) {}

  void record_in(Steps<W>& steps) { steps_ = &steps; }
  /// Starts afresh with zeros in these rows.
  void reset(std::span<const std::int32_t> names);
  /// Where its row 0 would be. The lower triangle is packed by columns, without gaps.
  [[nodiscard]] W* column(Index j) const { return columns_[j]; }
  [[nodiscard]] std::span<const std::int32_t> names() const { return names_; }

  /// Eliminates those of the summed rows that are stable pivots, trying them from `start` on.
  /// They move to the top, and their number is returned. Those left over are not many more than the
  /// border's, unless the matrix is singular.
  Index eliminate(Index summed, Index start);
  /// Eliminates them all, in their order.
  Index eliminate(Index summed, const PivotRule<W>& rule);

 private:
  /// The leading rows [0, summed) and their border [summed, height).
  struct Extent {
    Index summed;
    Index height;
  };

  /// A column of what is left, up to date.
  struct Candidate {
    Index at = 0;
    std::vector<W> column;  ///< With a zero in place of the diagonal.
    double diagonal = 0;
    Index partner = 0;  ///< The summed row with the largest entry.
    double at_partner = 0;
    double largest = 0;
  };

  void reduce(Extent extent, Index start);
  void take_pivots(Extent extent, Index start);
  bool take_pivot_near(Index at, Extent extent);
  void update(Index at, Index height, W* column);
  void examine(Index at, Extent extent, Candidate& candidate);
  bool take_single(Candidate& candidate, Index height);
  void take(const W* column, double pivot, Index height);
  bool take_pair(Index height);
  void move_to(Index place, Candidate& candidate, Index height);
  void swap_rows(Index i, Index j, Index height);
  void flush(Index height);
  Index mix(Extent extent);
  Matrix<W> choose_carriers(Extent extent);
  [[nodiscard]] Matrix<W> copy_of(Range rows, Range cols);
  /// The lower triangle of these rows and columns loses XYᴴ.
  void subtract_within(Range square, MatrixRef<W> X, MatrixRef<W> Y);
  void subtract_product(std::span<W* const> columns, MatrixRef<W> X, MatrixRef<W> Y, bool is_lower);

  [[nodiscard]] W& entry(Index i, Index j) const { return columns_[j][i]; }

  Steps<W>* steps_ = nullptr;
  Poller& poller_;
  const Kernels<W>& kernels_ = Cpu{}.kernels<W>();
  std::shared_ptr<void> memory_;
  Index capacity_ = 0;
  std::vector<W*> columns_;
  std::vector<W*> targets_;
  View<W>
      L_;  ///< For the pivots [flushed_, done_), whose updates the rest of the front still lacks.
  View<W> LD_;
  std::vector<std::int32_t> names_;
  Index flushed_ = 0;
  Index done_ = 0;
  Candidate first_;
  Candidate second_;
  std::array<W, deepest_outer> coefficients_{};
};

}  // namespace eigenscape::detail
