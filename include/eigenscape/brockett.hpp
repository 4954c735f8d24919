// The Brockett cost g(X) = −½ tr(XᴴMXD) on the n × r matrices X with orthonormal columns.
// D = diag(weights); they are positive and distinct, and (r, …, 1) if none are given.
// Every function throws InvalidArgument if X is not orthonormal or the shapes disagree.
#pragma once

#include <span>
#include <type_traits>
#include <vector>

#include "eigenscape/operator.hpp"

namespace eigenscape::landscape {

enum class Retraction {
  polar,  ///< The nearest point to X + U. Accurate to second order.
  qr,     ///< The Q of X + U = QR, where R has a positive diagonal. First order.
};

template <Scalar T>
[[nodiscard]] double cost(const Operator<T>& M, std::type_identity_t<MatrixRef<T>> X,
                          std::span<const double> weights = {});

/// The Riemannian gradient.
template <Scalar T>
[[nodiscard]] Matrix<T> gradient(const Operator<T>& M, std::type_identity_t<MatrixRef<T>> X,
                                 std::span<const double> weights = {});

/// The Riemannian Hessian's product with the tangent part of U.
template <Scalar T>
[[nodiscard]] Matrix<T> hessian(const Operator<T>& M, std::type_identity_t<MatrixRef<T>> X,
                                std::type_identity_t<MatrixRef<T>> U,
                                std::span<const double> weights = {});

template <class M, class T = ScalarOf<M>>
[[nodiscard]] double cost(const M& matrix, std::type_identity_t<MatrixRef<T>> X,
                          std::span<const double> weights = {}) {
  return cost(as_operator(matrix), X, weights);
}

template <class M, class T = ScalarOf<M>>
[[nodiscard]] Matrix<T> gradient(const M& matrix, std::type_identity_t<MatrixRef<T>> X,
                                 std::span<const double> weights = {}) {
  return gradient(as_operator(matrix), X, weights);
}

template <class M, class T = ScalarOf<M>>
[[nodiscard]] Matrix<T> hessian(const M& matrix, std::type_identity_t<MatrixRef<T>> X,
                                std::type_identity_t<MatrixRef<T>> U,
                                std::span<const double> weights = {}) {
  return hessian(as_operator(matrix), X, U, weights);
}

// The rest have no matrix to take the scalar type from, so name it: `distance<float>(X, V)`.

/// The part of Z in the tangent space at X.
template <Scalar T = double>
[[nodiscard]] Matrix<T> project(std::type_identity_t<MatrixRef<T>> X,
                                std::type_identity_t<MatrixRef<T>> Z);

/// The point reached from X by the tangent part of U.
template <Scalar T = double>
[[nodiscard]] Matrix<T> retract(std::type_identity_t<MatrixRef<T>> X,
                                std::type_identity_t<MatrixRef<T>> U,
                                Retraction method = Retraction::polar);

/// ‖X − V‖ in Frobenius norm, once each column of V has the nearest sign or phase.
template <Scalar T = double>
[[nodiscard]] double distance(std::type_identity_t<MatrixRef<T>> X,
                              std::type_identity_t<MatrixRef<T>> V);

/// The sines of the principal angles between the spans of X and V, largest first.
template <Scalar T = double>
[[nodiscard]] std::vector<double> sines(std::type_identity_t<MatrixRef<T>> X,
                                        std::type_identity_t<MatrixRef<T>> V);

}  // namespace eigenscape::landscape
