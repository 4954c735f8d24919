#include "geometry/stiefel.hpp"

#include <algorithm>
#include <numeric>

namespace eigenscape::detail {

template <Scalar T>
double Stiefel<T>::dot(ConstBlock<T> U, ConstBlock<T> V) const {
  const std::vector<double> terms = space_.column_inner(U, V);
  return std::reduce(terms.begin(), terms.end());
}

template <Scalar T>
void Stiefel<T>::combine(double a, ConstBlock<T> U, double b, Block<T> V) const {
  backend().add_scaled(V, U, std::vector<double>(V.cols, a), std::vector<double>(V.cols, b));
}

template <Scalar T>
void Stiefel<T>::project(ConstBlock<T> X, Block<T> Z) const {
  backend().subtract_product(Z, X, hermitian_part(space_.inner(X, Z)));
}

template <Scalar T>
Small<T> Stiefel<T>::idle_part(ConstBlock<T> X, ConstBlock<T> Z) const {
  const Small<T> S = space_.inner(X, Z);
  Small<T> C = hermitian_part(S);
  for (Index s = 0; s < X.cols; ++s) {
    C(s, s) = S(s, s);
  }
  return C;
}

template <Scalar T>
Small<T> Stiefel<T>::retract(Block<T> Y, Retraction kind) const {
  Small<T> total = identity<Wide<T>>(Y.cols);
  for (int pass = 0; pass < 2; ++pass) {
    // YᴴY is I + UᴴU only while X is exactly orthonormal; measuring it stops drift.
    const Small<T> G = space_.inner(Y, Y);
    const Small<T> S =
        kind == Retraction::polar ? inverse_sqrt(G) : upper_inverse(cholesky(G).value());
    backend().assign_product(Y, Y, S);
    total = product(total, S);
    // A pass loses orthogonality by the condition of G, which is at most 1 + ‖G − I‖.
    const Small<T> growth = combination(1, G, -1, identity<Wide<T>>(Y.cols));
    if (frobenius_inner(growth, growth) < 25) {
      break;
    }
  }
  return total;
}

// Both distances come from differences: cosines would lose everything below √ε.

template <Scalar T>
double Stiefel<T>::distance(ConstBlock<T> X, ConstBlock<T> V) const {
  const Small<T> overlaps = space_.inner(V, X);
  std::vector<Wide<T>> phases;
  for (Index s = 0; s < X.cols; ++s) {
    const double size = std::abs(overlaps(s, s));
    phases.push_back(size > 0 ? overlaps(s, s) / size : 1);
  }
  const Tall<T> difference = space_.allocate(X.cols);
  backend().copy(difference, V);
  backend().scale_columns(difference, phases);
  combine(1, X, -1, difference);
  return norm(difference);
}

template <Scalar T>
std::vector<double> Stiefel<T>::sines(ConstBlock<T> X, ConstBlock<T> V) const {
  const Tall<T> outside = space_.allocate(X.cols);
  backend().copy(outside, X);
  backend().subtract_product(outside, V, space_.inner(V, X));
  // Lengths along the right singular vectors keep small sines that their squares would drown.
  backend().assign_product(outside, outside, eigensystem(space_.inner(outside, outside)).vectors);
  std::vector<double> lengths = space_.norms(outside);
  for (double& length : lengths) {
    length = std::min(length, 1.0);
  }
  std::ranges::sort(lengths, std::greater{});
  return lengths;
}

#define INSTANTIATE(T) template class Stiefel<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
