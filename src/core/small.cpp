#include "core/small.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace eigenscape::detail {
namespace {

template <class W>
using Dense = Eigen::Matrix<W, Eigen::Dynamic, Eigen::Dynamic>;

template <class W>
Eigen::Map<const Dense<W>> mapped(const Matrix<W>& A) {
  return {A.data(), A.rows(), A.cols()};
}

template <class W>
Eigen::Map<Dense<W>> mapped(Matrix<W>& A) {
  return {A.data(), A.rows(), A.cols()};
}

}  // namespace

template <class W>
std::optional<Matrix<W>> cholesky(const Matrix<W>& G) {
  const Eigen::LLT<Dense<W>> factors(mapped(G));
  if (factors.info() != Eigen::Success) {
    return std::nullopt;
  }
  Matrix<W> R(G.rows(), G.cols());
  mapped(R) = factors.matrixU();
  return R;
}

void cholesky_solve(const Matrix<double>& R, double* x) {
  const auto above = [&](Index j) { return mapped(R).col(j).head(j); };
  Eigen::Map<Eigen::VectorXd> y(x, R.rows());
  for (Index j = 0; j < R.rows(); ++j) {
    x[j] = (x[j] - above(j).dot(y.head(j))) / R(j, j);
  }
  for (Index j = R.rows() - 1; j >= 0; --j) {
    x[j] /= R(j, j);
    y.head(j) -= x[j] * above(j);
  }
}

std::optional<Matrix<double>> real_eigenvectors(const Matrix<double>& A) {
  const Eigen::EigenSolver<Dense<double>> solved{Dense<double>(mapped(A))};
  if (solved.info() != Eigen::Success) {
    return std::nullopt;
  }
  Matrix<double> V(A.rows(), A.cols());
  mapped(V) = solved.pseudoEigenvectors();
  return V;
}

template <class W>
Matrix<W> upper_inverse(const Matrix<W>& R) {
  Matrix<W> inverse = identity<W>(R.rows());
  mapped(R).template triangularView<Eigen::Upper>().solveInPlace(mapped(inverse));
  return inverse;
}

template <class W>
Matrix<W> product(const Matrix<W>& A, const Matrix<W>& B) {
  Matrix<W> C(A.rows(), B.cols());
  mapped(C).noalias() = mapped(A) * mapped(B);
  return C;
}

#define INSTANTIATE(W)                                          \
  template std::optional<Matrix<W>> cholesky(const Matrix<W>&); \
  template Matrix<W> upper_inverse(const Matrix<W>&);           \
  template Matrix<W> product(const Matrix<W>&, const Matrix<W>&);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace eigenscape::detail
