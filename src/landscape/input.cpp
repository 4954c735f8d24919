#include "landscape/input.hpp"

#include "api/input.hpp"
#include "core/text.hpp"
#include "geometry/brockett.hpp"

namespace eigenscape::detail {

template <Scalar T>
Tall<T> checked_point(const Stiefel<T>& manifold, MatrixRef<T> X, std::string_view role) {
  // Loose enough for a point that was stored in single precision or with six digits.
  constexpr double tolerance = std::same_as<Real<T>, float> ? 1e-4 : 1e-5;
  check_vectors(X, manifold.space(), role);
  Tall<T> point = manifold.space().upload(X);
  const Small<T> G = manifold.space().inner(point, point);
  for (Index j = 0; j < X.cols; ++j) {
    for (Index i = j; i >= 0; --i) {
      if (!(std::abs(G(i, j) - (i == j ? 1.0 : 0.0)) <= tolerance)) {
        refuse(role, " is not orthonormal: ",
               i == j ? text("column ", j, " (from 0) has length ",
                             digits(std::sqrt(std::abs(G(j, j))), 7))
                      : text("columns ", i, " and ", j, " (from 0) have the inner product ",
                             digits(G(i, j), 3)),
               ". Orthonormalise it, for instance by QR, and keep at least six digits.");
      }
    }
  }
  manifold.retract(point);
  return point;
}

void check_same_shape(Index rows, Index cols, Index other_rows, Index other_cols,
                      std::string_view role) {
  if (rows != other_rows || cols != other_cols) {
    refuse("X is ", rows, " x ", cols, " but ", role, " is ", other_rows, " x ", other_cols,
           ". Give both the same shape.");
  }
}

template <Scalar T>
Tall<T> tangent_part(const Stiefel<T>& manifold, ConstBlock<T> X, MatrixRef<T> U,
                     std::string_view role) {
  check_same_shape(X.rows, X.cols, U.rows, U.cols, role);
  check_vectors(U, manifold.space(), role);
  Tall<T> tangent = manifold.space().upload(U);
  manifold.project(X, tangent);
  return tangent;
}

std::vector<double> checked_weights(std::span<const double> weights, Index r) {
  if (weights.empty()) {
    return standard_weights(r);
  }
  if (std::ssize(weights) != r) {
    refuse("there are ", weights.size(), " weights for ", r, " columns. Give one for each.");
  }
  for (Index s = 0; s < r; ++s) {
    if (!(weights[s] > 0 && weights[s] < infinity)) {
      refuse("weight ", s, " (from 0) is ", weights[s], ". Weights must be positive and finite.");
    }
    if (std::ranges::count(weights, weights[s]) > 1) {
      refuse("the weight ", weights[s], " repeats. Weights must differ, or columns may mix.");
    }
  }
  return {weights.begin(), weights.end()};
}

#define INSTANTIATE(T)                                                                  \
  template Tall<T> checked_point<T>(const Stiefel<T>&, MatrixRef<T>, std::string_view); \
  template Tall<T> tangent_part<T>(const Stiefel<T>&, ConstBlock<T>, MatrixRef<T>,      \
                                   std::string_view);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
