// Operators made of others, which they view.
#pragma once

#include "backend/host.hpp"
#include "eigenscape/operator.hpp"
#include "operators/function_map.hpp"
#include "operators/sum_map.hpp"

namespace eigenscape::detail {

/// factor · (S + Sᴴ)/2. The paper's sums are not Hermitian, and its gradient needs them to be.
template <Scalar T>
Operator<T> symmetrised(const Operator<T>& S, double factor) {
  return Operator<T>(
      std::make_shared<SumMap<T>>(factor / 2, S.map(), factor / 2, adjoint(S).map()));
}

/// [0 S; Sᴴ 0], whose eigenvectors hold the singular vectors of S, left above right.
template <Scalar T>
Operator<T> dilation(const Operator<T>& S) {
  const Space<T> space{S.map()->domain().backend, S.rows() + S.cols()};
  const Hints hints{.cost = 2 * S.map()->hints().cost};
  return Operator<T>(function_map<T>(space, hints, [S](ConstBlock<T> X, Block<T> Y) {
    const auto top = [&](auto Z) { return row_range(Z, {0, S.rows()}); };
    const auto bottom = [&](auto Z) { return row_range(Z, {S.rows(), Z.rows}); };
    S.map()->apply(bottom(X), top(Y));
    S.map()->apply_adjoint(top(X), bottom(Y));
  }));
}

/// FFᴴ.
template <Scalar T>
Operator<T> outer_product(const Operator<T>& F) {
  return weighted_gram(adjoint(F));
}

template <Scalar T>
Operator<T> owning(const Operator<T>& A, std::shared_ptr<const void> data) {
  return Operator<T>(owning(A.map(), std::move(data)));
}

}  // namespace eigenscape::detail
