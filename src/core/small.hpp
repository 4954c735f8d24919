// Dense algebra on small host matrices, in double precision.
#pragma once

#include <optional>
#include <vector>

#include "core/scalars.hpp"
#include "eigenscape/matrix.hpp"

namespace eigenscape::detail {

template <class T>
using Small = Matrix<Wide<T>>;

template <class W>
struct Eigensystem {
  std::vector<double> values;  ///< Ascending.
  Matrix<W> vectors;
};

/// The upper triangular R with RᴴR = G, if G is positive definite.
template <class W>
std::optional<Matrix<W>> cholesky(const Matrix<W>& G);

/// x ← (RᵀR)⁻¹x, for such an R.
void cholesky_solve(const Matrix<double>& R, double* x);

/// Of a square matrix, which need not be symmetric. A complex pair gives its real and its imaginary
/// part. Nothing if the iteration fails.
std::optional<Matrix<double>> real_eigenvectors(const Matrix<double>& A);

template <class W>
Matrix<W> upper_inverse(const Matrix<W>& R);

template <class W>
Matrix<W> product(const Matrix<W>& A, const Matrix<W>& B);

template <class W>
Matrix<W> identity(Index n) {
  Matrix<W> I(n, n);
  for (Index i = 0; i < n; ++i) {
    I(i, i) = 1;
  }
  return I;
}

template <class W>
Matrix<W> submatrix(const Matrix<W>& A, Index row, Index col, Index rows, Index cols) {
  Matrix<W> part(rows, cols);
  for (Index j = 0; j < cols; ++j) {
    for (Index i = 0; i < rows; ++i) {
      part(i, j) = A(row + i, col + j);
    }
  }
  return part;
}

template <class W>
void set_submatrix(Matrix<W>& A, Index row, Index col, const Matrix<W>& part) {
  for (Index j = 0; j < part.cols(); ++j) {
    for (Index i = 0; i < part.rows(); ++i) {
      A(row + i, col + j) = part(i, j);
    }
  }
}

template <class W>
Matrix<W> select_columns(const Matrix<W>& A, const std::vector<Index>& chosen) {
  Matrix<W> part(A.rows(), std::ssize(chosen));
  for (Index j = 0; j < part.cols(); ++j) {
    set_submatrix(part, 0, j, submatrix(A, 0, chosen[j], A.rows(), 1));
  }
  return part;
}

template <class W>
Matrix<W> hermitian_part(Matrix<W> A) {
  for (Index j = 0; j < A.cols(); ++j) {
    for (Index i = j; i < A.rows(); ++i) {
      A(i, j) = (A(i, j) + conjugate(A(j, i))) / 2.0;
      A(j, i) = conjugate(A(i, j));
    }
  }
  return A;
}

/// The Hermitian matrix with the lower triangle of A.
template <class W>
Matrix<W> mirror_lower(Matrix<W> A) {
  for (Index j = 0; j < A.cols(); ++j) {
    for (Index i = j + 1; i < A.rows(); ++i) {
      A(j, i) = conjugate(A(i, j));
    }
  }
  return A;
}

/// aA + bB.
template <class W>
Matrix<W> combination(double a, Matrix<W> A, double b, const Matrix<W>& B) {
  for (Index p = 0; p < A.rows() * A.cols(); ++p) {
    A.data()[p] = static_cast<W>(a * A.data()[p] + b * B.data()[p]);
  }
  return A;
}

template <class W>
Matrix<W> scaled(double a, const Matrix<W>& A) {
  return combination(a, A, 0, A);
}

/// A diag(factors).
template <class W>
Matrix<W> scaled_columns(Matrix<W> A, const std::vector<double>& factors) {
  for (Index j = 0; j < A.cols(); ++j) {
    for (Index i = 0; i < A.rows(); ++i) {
      A(i, j) *= factors[j];
    }
  }
  return A;
}

template <class W>
Matrix<W> conjugate_transpose(const Matrix<W>& A) {
  Matrix<W> B(A.cols(), A.rows());
  for (Index j = 0; j < A.cols(); ++j) {
    for (Index i = 0; i < A.rows(); ++i) {
      B(j, i) = conjugate(A(i, j));
    }
  }
  return B;
}

/// Re tr(AᴴB).
template <class W>
double frobenius_inner(const Matrix<W>& A, const Matrix<W>& B) {
  double sum = 0;
  for (Index p = 0; p < A.rows() * A.cols(); ++p) {
    sum += std::real(conjugate(A.data()[p]) * B.data()[p]);
  }
  return sum;
}

template <class W>
double column_norm(const Matrix<W>& A, Index j) {
  double sum = 0;
  for (Index i = 0; i < A.rows(); ++i) {
    sum += std::norm(A(i, j));
  }
  return std::sqrt(sum);
}

template <class W>
std::vector<double> column_norms(const Matrix<W>& A) {
  std::vector<double> norms(A.cols());
  for (Index j = 0; j < A.cols(); ++j) {
    norms[j] = column_norm(A, j);
  }
  return norms;
}

}  // namespace eigenscape::detail
