#include "geometry/brockett.hpp"

#include <algorithm>
#include <numeric>

namespace eigenscape::detail {
namespace {

/// tr(AD).
template <class W>
double weighted_trace(const Matrix<W>& A, const std::vector<double>& weights) {
  double sum = 0;
  for (Index s = 0; s < A.rows(); ++s) {
    sum += weights[s] * std::real(A(s, s));
  }
  return sum;
}

}  // namespace

std::vector<double> standard_weights(Index r) {
  std::vector<double> weights(r);
  std::iota(weights.rbegin(), weights.rend(), 1);
  return weights;
}

template <Scalar T>
double Curve<T>::cost(double t) const {
  const Small<T> S = inverse_sqrt(combination(1, identity<Wide<T>>(A.rows()), t * t, UU));
  const Small<T> YMY = combination(1, combination(1, A, 2 * t, XMU), t * t, UMU);
  return -weighted_trace(product(product(S, YMY), S), weights) / 2;
}

template <Scalar T>
double Curve<T>::curvature() const {
  return frobenius_inner(UU, scaled_columns(A, weights)) - weighted_trace(UMU, weights);
}

template <Scalar T>
double Curve<T>::speed() const {
  return std::sqrt(weighted_trace(UU, std::vector<double>(UU.rows(), 1)));
}

template <Scalar T>
Point<T> Brockett<T>::at(Tall<T> X) const {
  Point<T> point{std::move(X), allocate()};
  M_.apply(point.X, point.R);
  split_product(point);
  return point;
}

template <Scalar T>
void Brockett<T>::move(const Point<T>& from, double t, ConstBlock<T> U, Point<T>& to) const {
  if (&to != &from) {
    M_.backend().copy(to.X, from.X);
  }
  manifold_.combine(t, U, 1, to.X);
  manifold_.retract(to.X);
  M_.apply(to.X, to.R);
  split_product(to);
}

template <Scalar T>
void Brockett<T>::move_along(Point<T>& point, double t, ConstBlock<T> U, ConstBlock<T> MU) const {
  M_.backend().subtract_product(point.R, point.X, scaled(-1, point.A));
  manifold_.combine(t, MU, 1, point.R);
  manifold_.combine(t, U, 1, point.X);
  M_.backend().assign_product(point.R, point.R, manifold_.retract(point.X));
  split_product(point);
}

template <Scalar T>
void Brockett<T>::split_product(Point<T>& point) const {
  point.A = hermitian_part(M_.domain().inner(point.X, point.R));
  M_.backend().subtract_product(point.R, point.X, point.A);
  point.residual_gram = M_.domain().inner(point.R, point.R);
  point.cost = -weighted_trace(point.A, weights_) / 2;
  const Small<T> S = rotation(point);
  point.gradient_norm =
      std::sqrt(frobenius_inner(S, S) +
                weighted_trace(scaled_columns(point.residual_gram, weights_), weights_));
}

template <Scalar T>
Small<T> Brockett<T>::rotation(const Point<T>& point) const {
  const Small<T> AD = scaled_columns(point.A, weights_);
  return combination(0.5, conjugate_transpose(AD), -0.5, AD);
}

template <Scalar T>
void Brockett<T>::weigh(ConstBlock<T> U, Block<T> V) const {
  std::vector<double> negated(weights_.size());
  std::ranges::transform(weights_, negated.begin(), std::negate{});
  M_.backend().add_scaled(V, U, negated, std::vector<double>(V.cols, 0));
}

template <Scalar T>
void Brockett<T>::gradient(const Point<T>& point, Block<T> G) const {
  weigh(point.R, G);
  M_.backend().subtract_product(G, point.X, scaled(-1, rotation(point)));
}

template <Scalar T>
void Brockett<T>::hessian(const Point<T>& point, ConstBlock<T> U, Block<T> H) const {
  M_.apply(U, H);
  unprojected_hessian(point, U, H, H);
  manifold_.project(point.X, H);
}

template <Scalar T>
void Brockett<T>::unprojected_hessian(const Point<T>& point, ConstBlock<T> U, ConstBlock<T> MU,
                                      Block<T> H) const {
  weigh(MU, H);
  // AD itself gives the same quadratic form, but an operator that is not self-adjoint.
  const Small<T> multipliers = hermitian_part(scaled_columns(point.A, weights_));
  M_.backend().subtract_product(H, U, scaled(-1, multipliers));
}

template <Scalar T>
Curve<T> Brockett<T>::curve(const Point<T>& point, ConstBlock<T> U, ConstBlock<T> MU) const {
  const Space<T>& space = M_.domain();
  return {weights_, point.A, hermitian_part(space.inner(point.X, MU)), space.inner(U, MU),
          space.inner(U, U)};
}

template <Scalar T>
void Brockett<T>::precondition(const Point<T>& point, const std::vector<double>& heights,
                               ConstBlock<T> U, Block<T> Z) const {
  // With U = XS + K, column s of K is divided by μₛhₛ, and S(s, t) by its own curvature at a
  // critical point, or by a share of the heights where that is nearly flat.
  std::vector<double> reciprocals(weights_.size());
  std::ranges::transform(weights_, heights, reciprocals.begin(),
                         [](double weight, double height) { return 1 / (weight * height); });
  const Small<T> S = M_.domain().inner(point.X, U);
  Small<T> removed = scaled_columns(S, reciprocals);
  for (Index t = 0; t < U.cols; ++t) {
    for (Index s = 0; s < U.cols; ++s) {
      if (s != t) {
        const double gap =
            std::max(std::abs(point.A(s, s) - point.A(t, t)), (heights[s] + heights[t]) / 20);
        removed(s, t) -=
            (S(s, t) - conjugate(S(t, s))) / (std::abs(weights_[s] - weights_[t]) * gap);
      }
    }
  }
  M_.backend().add_scaled(Z, U, reciprocals, std::vector<double>(U.cols, 0));
  M_.backend().subtract_product(Z, point.X, removed);
}

#define INSTANTIATE(T)      \
  template struct Curve<T>; \
  template class Brockett<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
