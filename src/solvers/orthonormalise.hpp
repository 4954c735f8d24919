#pragma once

#include "backend/space.hpp"

namespace eigenscape::detail {

/// W ← W − VVᴴW. Returns VᴴW.
template <Scalar T>
Small<T> project_out(const Space<T>& space, ConstBlock<T> V, Block<T> W);

/// Replaces W by orthonormal columns Q ⊥ V, and returns the upper triangular R with
/// (I − VVᴴ)W = QR. Where no more than `negligible` is left of a column, Q gets a random direction
/// and R a zero. V and W together must not outnumber the rows.
template <Scalar T>
Small<T> orthonormalise(const Space<T>& space, ConstBlock<T> V, Block<T> W, double negligible,
                        RandomColumns& random);

}  // namespace eigenscape::detail
