#include "estimate/factor_tangent.hpp"

#include "backend/host.hpp"
#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {
namespace {

template <class To, class From>
Matrix<To> converted(const Matrix<From>& X) {
  Matrix<To> Y(X.rows(), X.cols());
  std::transform(X.data(), X.data() + X.rows() * X.cols(), Y.data(),
                 [](From entry) { return static_cast<To>(entry); });
  return Y;
}

}  // namespace

template <Scalar T>
FactorTangent<T>::FactorTangent(const Matrix<T>& X, Stacking shape, Sizes given)
    : Tangent(given), shape_(shape), wide_basis_(orthogonalised(converted<W>(X), shape)) {
  sizes.dual = X.rows() * (is_complex<T> ? 2 : 1);
  sizes.step = sizes.dual * X.cols();
  sizes.unknowns = unknowns_of_rank<T>(X.cols(), shape.rows, shape.cols, shape.is_semidefinite);
  sizes.side = std::sqrt(shape.rows * shape.cols);
  sizes.rounding = epsilon<T>;
  sizes.is_complex = is_complex<T>;
  const View<W> left = shape.left(wide_basis_.view());
  values_ = cpu_backend<W>()->column_inner(left, left);
  RandomColumns random;
  make_orthonormal<W>(cpu_space<W>(shape.rows), left, random);
  if (!shape.is_semidefinite) {
    make_orthonormal<W>(cpu_space<W>(shape.cols), shape.right(wide_basis_.view()), random);
  }
  basis_ = converted<T>(wide_basis_);
}

template <Scalar T>
Matrix<T> FactorTangent<T>::as_block(const Vector& reals, Index rows) {
  Matrix<T> block(rows, std::ssize(reals) / rows / (is_complex<T> ? 2 : 1));
  std::ranges::copy(reals, reinterpret_cast<Real<T>*>(block.data()));
  return block;
}

template <Scalar T>
void FactorTangent<T>::as_reals(MatrixRef<T> block, Vector& reals) {
  const Index length = block.rows * (is_complex<T> ? 2 : 1);
  reals.resize(length * block.cols);
  for (Index j = 0; j < block.cols; ++j) {
    std::copy_n(reinterpret_cast<const Real<T>*>(&block(0, j)), length, &reals[j * length]);
  }
}

template <Scalar T>
View<Wide<T>> FactorTangent<T>::in_place(Vector& reals) const {
  return {reinterpret_cast<W*>(reals.data()), shape_.height(), std::ssize(reals) / sizes.dual};
}

template <Scalar T>
Vector FactorTangent<T>::back(const Vector& weights) const {
  const Product S = dual(weights);
  Vector step;
  Vector column;
  Vector image(sizes.dual);
  for (Index j = 0; j < basis_.cols(); ++j) {
    as_reals(basis_.view().columns(j, 1), column);
    S.apply(column, image);
    step.insert(step.end(), image.begin(), image.end());
  }
  return step;
}

template <Scalar T>
void FactorTangent<T>::remove_gauge(Vector& step) const {
  const auto backend = cpu_backend<W>();
  const View<W> D = in_place(step);
  const MatrixRef<W> U = shape_.left(wide_basis_.view());
  const MatrixRef<W> V = shape_.right(wide_basis_.view());
  const Small<T> along = backend->inner(U, shape_.left(D));
  const Small<T> E = combination(
      0.5, along, -0.5,
      shape_.is_semidefinite ? conjugate_transpose(along) : backend->inner(shape_.right(D), V));
  backend->subtract_product(shape_.left(D), U, E);
  if (!shape_.is_semidefinite) {
    backend->subtract_product(shape_.right(D), V, scaled(-1, conjugate_transpose(E)));
  }
}

template <Scalar T>
void FactorTangent<T>::remove_factors(Vector& v) const {
  const bool is_left = shape_.rows <= shape_.cols;
  const auto side = [&](auto X, bool left) { return left ? shape_.left(X) : shape_.right(X); };
  const View<W> part = side(in_place(v), is_left);
  project_out<W>(cpu_space<W>(part.rows), side(wide_basis_.view(), is_left), part);
  if (!shape_.is_semidefinite) {
    const View<W> other = side(in_place(v), !is_left);
    std::fill_n(other.data, other.rows, W{});
  }
}

template <Scalar T>
Matrix<T> FactorTangent<T>::change(const Matrix<T>& step, const Matrix<T>& basis) const {
  const Stacking both{shape_.rows, shape_.cols, false};
  const Index k = step.cols();
  Matrix<T> X(both.height(), 2 * k);
  copy_rows<T>(both.left(X.view()).columns(0, k), shape_.left(step.view()));
  copy_rows<T>(both.right(X.view()).columns(0, k), shape_.right(basis.view()));
  copy_rows<T>(both.left(X.view()).columns(k, k), shape_.left(basis.view()));
  copy_rows<T>(both.right(X.view()).columns(k, k), shape_.right(step.view()));
  return X;
}

template <Scalar T>
double FactorTangent<T>::inner(const Vector& a, const Vector& b) const {
  return matrix_inner(change(as_block(a, shape_.height()), basis_),
                      change(as_block(b, shape_.height()), basis_),
                      {shape_.rows, shape_.cols, false}) /
         dot(values_, values_);
}

#define INSTANTIATE(T) template class FactorTangent<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
