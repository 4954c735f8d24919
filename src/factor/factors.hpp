#pragma once

#include "backend/space.hpp"
#include "factor/elimination.hpp"

namespace eigenscape::detail {

/// What factors can do with a block. The last four need a positive definite matrix, which is RRᴴ.
enum class Action { solve, root, root_adjoint, solve_root, solve_root_adjoint };

/// The factors of a matrix, on the host and in double precision.
template <class W>
class Factors {
 public:
  virtual ~Factors() = default;

  /// Works in place on a row-major block of width 1, 2 or 4, whose rows stand at their `places`.
  virtual void act(Action action, View<W> X) const = 0;
  [[nodiscard]] virtual const std::vector<std::int32_t>& places() const = 0;
  /// Of one solve, in the units of `Hints::cost`.
  [[nodiscard]] virtual double cost() const = 0;
  /// As many as the matrix has negative eigenvalues, as far as the factors are exact.
  [[nodiscard]] virtual Index negative_pivots() const = 0;
};

/// Y ← the action on X. They may be the same block. A block with fewer rows than the matrix stands
/// for those from `x_row` or `y_row` on; the other rows of X are zeros.
template <Scalar T>
void apply_factors(const Factors<Wide<T>>& factors, Action action, ConstBlock<T> X, Block<T> Y,
                   Index x_row = 0, Index y_row = 0);

/// The same for blocks that may be on a device.
template <Scalar T>
void apply_factors(const Space<T>& space, const Factors<Wide<T>>& factors, Action action,
                   ConstBlock<T> X, Block<T> Y, Index x_row = 0, Index y_row = 0) {
  space.on_host(X, Y, [&](MatrixRef<T> x, View<T> y) {
    apply_factors<T>(factors, action, x, y, x_row, y_row);
  });
}

}  // namespace eigenscape::detail
