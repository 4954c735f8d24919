#include "estimate/low_rank.hpp"

#include <numeric>

#include "api/input.hpp"
#include "api/result.hpp"
#include "backend/host.hpp"
#include "core/jacobi.hpp"

namespace eigenscape::detail {
namespace {

/// X = basis · coefficients.
template <class T>
struct Span {
  Space<T> space;
  Tall<T> basis;
  Small<T> coefficients;

  explicit Span(MatrixRef<T> X) : space(cpu_space<T>(X.rows)), basis(space.upload(X)) {
    RandomColumns random;
    make_orthonormal<T>(space, basis, random);
    coefficients = space.inner(basis, space.upload(X));
  }

  void turn(const Small<T>& C) const { space.backend->assign_product(basis, basis, C); }
};

/// As singular triplets, with the signs on the left.
template <class W>
SingularSystem<W> signed_eigensystem(const Matrix<W>& A) {
  const auto [values, V] = eigensystem(hermitian_part(A));
  std::vector<Index> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater{}, [&v = values](Index j) { return std::abs(v[j]); });
  std::vector<double> sizes;
  std::vector<double> signs;
  for (const Index j : order) {
    sizes.push_back(std::abs(values[j]));
    signs.push_back(values[j] < 0 ? -1 : 1);
  }
  const Matrix<W> right = select_columns(V, order);
  return {sizes, scaled_columns(right, signs), right};
}

}  // namespace

template <Scalar T>
double matrix_inner(const Matrix<T>& X, const Matrix<T>& Y, Stacking stacking) {
  const auto backend = cpu_backend<T>();
  return frobenius_inner(backend->inner(stacking.right(X.view()), stacking.right(Y.view())),
                         backend->inner(stacking.left(X.view()), stacking.left(Y.view())));
}

template <Scalar T>
double relative_distance(const Matrix<T>& X, const Matrix<T>& Y, Stacking stacking) {
  const double rest = matrix_inner(Y, Y, stacking) - 2 * matrix_inner(X, Y, stacking);
  return std::sqrt(std::max(0.0, 1 + rest / matrix_inner(X, X, stacking)));
}

template <Scalar T>
LowRank<T> balanced(MatrixRef<T> L, MatrixRef<T> R, double scale, bool hermitian) {
  const Span<T> left(L);
  Span<T> right(hermitian ? L : R);
  if (hermitian) {
    right.coefficients = right.space.inner(right.basis, right.space.upload(R));
  }
  const Small<T> core = product(left.coefficients, conjugate_transpose(right.coefficients));
  const auto [values, U, V] = hermitian ? signed_eigensystem(core) : singular_system(core);
  left.turn(U);
  right.turn(V);
  std::vector<Wide<T>> phases = make_largest_entries_positive<T>(right.space, right.basis);
  std::vector<Wide<T>> lengths;
  for (std::size_t j = 0; j < values.size(); ++j) {
    lengths.push_back(std::sqrt(values[j]) * std::sqrt(scale));
  }
  left.space.backend->scale_columns(left.basis, phases);
  left.space.backend->scale_columns(left.basis, lengths);
  right.space.backend->scale_columns(right.basis, lengths);
  return {left.space.download(left.basis), right.space.download(right.basis)};
}

template <Scalar T>
Matrix<T> orthogonalised(const Matrix<T>& X, Stacking stacking) {
  const LowRank<T> M =
      balanced<T>(stacking.left(X.view()), stacking.right(X.view()), 1, stacking.is_semidefinite);
  Matrix<T> Y(X.rows(), X.cols());
  copy_rows<T>(stacking.left(Y.view()), M.left);
  copy_rows<T>(stacking.right(Y.view()), M.right);
  return Y;
}

#define INSTANTIATE(T)                                                             \
  template double matrix_inner(const Matrix<T>&, const Matrix<T>&, Stacking);      \
  template Matrix<T> orthogonalised(const Matrix<T>&, Stacking);                   \
  template double relative_distance(const Matrix<T>&, const Matrix<T>&, Stacking); \
  template LowRank<T> balanced<T>(MatrixRef<T>, MatrixRef<T>, double, bool);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
