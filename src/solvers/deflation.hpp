#pragma once

#include "operators/function_map.hpp"
#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {

/// A on the complement of the orthonormal V, whose own span gets the eigenvalue `value`. As both
/// sides are projected, what A has along V adds no rounding errors of its size.
template <Scalar T>
MapPointer<T> deflated(const MapPointer<T>& A, const Tall<T>& V, double value) {
  Hints hints = A->hints();
  hints.cost += 4 * static_cast<double>(A->domain().size * V.cols);
  return function_map<T>(A->domain(), hints, [A, V, value](ConstBlock<T> X, Block<T> Y) {
    const Tall<T> rest = A->domain().copy_of(X);
    const Small<T> along = project_out<T>(A->domain(), V, rest);
    A->apply(rest, Y);
    A->backend().subtract_product(Y, V, combination(1, A->domain().inner(V, Y), -value, along));
  });
}

}  // namespace eigenscape::detail
