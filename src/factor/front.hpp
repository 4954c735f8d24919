#pragma once

#include "backend/cpu/cpu.hpp"
#include "factor/steps.hpp"

namespace eigenscape::detail {

/// Within √2 of the modulus, and much cheaper.
template <class W>
double rough_size(W entry) {
  return std::max(std::abs(std::real(entry)), std::abs(std::imag(entry)));
}

/// A dense Hermitian piece of a matrix under elimination. Its first rows are summed: nothing more
/// will be added to them, so they may be pivots. The others are its border.
template <class W>
class Front {
 public:
  Front(Steps<W>& steps, Poller& poller) : steps_(steps), poller_(poller) {}

  /// Starts afresh with zeros in these rows.
  void reset(std::span<const std::int32_t> names);
  /// Only the lower triangle counts.
  [[nodiscard]] View<W> entries() const { return F_; }
  [[nodiscard]] std::span<const std::int32_t> names() const { return names_; }

  /// Eliminates those of the summed rows that are stable pivots, trying them from `start` on.
  /// They move to the top, and their number is returned. Those left over are not many more than the
  /// border's, unless the matrix is singular.
  Index eliminate(Index summed, Index start);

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
  void examine(Index at, Extent extent, Candidate& candidate);
  bool take_single(Candidate& candidate, Index height);
  bool take_pair(Index height);
  void move_to(Index place, Candidate& candidate, Index height);
  void swap_rows(Index i, Index j, Index height);
  void flush(Index height);
  Index mix(Extent extent);
  Matrix<W> choose_carriers(Extent extent);
  void subtract_product(View<W> C, MatrixRef<W> X, MatrixRef<W> Y, bool lower_only);

  Steps<W>& steps_;
  Poller& poller_;
  const Kernels<W>& kernels_ = Cpu{}.kernels<W>();
  std::shared_ptr<void> memory_;
  Index capacity_ = 0;
  View<W> F_;
  View<W> LD_;  ///< For the pivots [flushed_, done_), whose updates the rest of F still lacks.
  std::vector<std::int32_t> names_;
  Index flushed_ = 0;
  Index done_ = 0;
  Candidate first_;
  Candidate second_;
  std::vector<W> coefficients_;
};

}  // namespace eigenscape::detail
