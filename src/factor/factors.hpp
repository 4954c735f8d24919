#pragma once

#include "backend/space.hpp"
#include "factor/steps.hpp"

namespace eigenscape::detail {

/// What factors can do with a block. The last four need those of `definite_ldl`, which are RRᴴ.
enum class Action { solve, root, root_adjoint, solve_root, solve_root_adjoint };

/// Wider blocks would no longer fit the registers.
inline constexpr Index widest_solve = 8;

/// The factors of a matrix, on the host and in double precision.
template <class W>
class Factors {
 public:
  /// The steps of a branch. Other branches of its wave may also reach the names from `end` on.
  struct Part {
    Steps<W> steps;
    Index wave;
    Index end;
  };

  /// The parts are in postorder. `names` has that of each row of the matrix, and `scales` what each
  /// name's row and column were multiplied with, if anything.
  Factors(std::vector<Part> parts, const Nodes& names, const std::vector<double>& scales);

  /// Y ← the action on X. They may be the same block. A block with fewer rows than the matrix
  /// stands for those from `x_row` or `y_row` on; the other rows of X are zeros.
  template <Scalar T>
  void apply(Action action, ConstBlock<T> X, Block<T> Y, Index x_row = 0, Index y_row = 0) const;

  /// The same for blocks that may be on a device.
  template <Scalar T>
  void apply(const Space<T>& space, Action action, ConstBlock<T> X, Block<T> Y, Index x_row = 0,
             Index y_row = 0) const {
    space.on_host(X, Y, [&](MatrixRef<T> x, View<T> y) { apply<T>(action, x, y, x_row, y_row); });
  }

  [[nodiscard]] Index size() const { return std::ssize(places_); }
  /// Of L, below its diagonal.
  [[nodiscard]] Index entries() const { return entries_; }
  /// Of one solve, in the units of `Hints::cost`.
  [[nodiscard]] double cost() const;
  /// As many as the matrix has negative eigenvalues, as far as the factors are exact.
  [[nodiscard]] Index negative_pivots() const { return negative_pivots_; }
  /// What each row and column was multiplied with, to bring its largest entry near one.
  [[nodiscard]] const std::vector<double>& scales() const { return scales_; }

 private:
  /// A part works on copies of the rows that it shares, which stand from `first_spare` on.
  struct Piece {
    Steps<W> steps;
    Nodes shared;
    Index first_spare;
  };

  void add_piece(Part part, Index first, const Nodes& place_of, Nodes& spare_of);
  /// These work in place on a row-major block of width 1, 2, 4 or 8, with its spare rows.
  void act(Action action, View<W> X) const;
  void sweep(bool is_adjoint, bool solves, View<W> X) const;
  void divide_by_pairs(View<W> X) const;

  std::vector<std::vector<Piece>> waves_;
  Nodes places_;
  std::vector<double> scales_;
  std::vector<double> pivots_;
  std::vector<std::pair<Index, Pair<W>>> pairs_;
  Index rows_;  ///< With the spare ones.
  Index entries_ = 0;
  Index negative_pivots_ = 0;
};

}  // namespace eigenscape::detail
