// The paper's surrogates, as operators that view the data.
#pragma once

#include "eigenscape/operator.hpp"
#include "operators/adjoint_map.hpp"
#include "operators/function_map.hpp"
#include "operators/sum_map.hpp"

namespace eigenscape::detail {

template <Scalar T>
Operator<T> adjoint_of(const Operator<T>& A) {
  return Operator<T>(std::make_shared<AdjointMap<T>>(A.map()));
}

/// factor · (S + Sᴴ)/2. The paper's sums are not Hermitian, and its gradient needs them to be.
template <Scalar T>
Operator<T> symmetrised(const Operator<T>& S, double factor) {
  return Operator<T>(
      std::make_shared<SumMap<T>>(factor / 2, S.map(), factor / 2, adjoint_of(S).map()));
}

/// FFᴴ.
template <Scalar T>
Operator<T> outer_product(const Operator<T>& F) {
  return weighted_gram(adjoint_of(F));
}

template <Scalar T>
Operator<T> owning(const Operator<T>& A, std::shared_ptr<const void> data) {
  return Operator<T>(owning(A.map(), std::move(data)));
}

}  // namespace eigenscape::detail
