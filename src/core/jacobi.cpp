#include "core/jacobi.hpp"

#include <algorithm>
#include <numeric>

namespace eigenscape::detail {
namespace {

/// The library's complex product tests for NaN, which keeps loops from being vectorised.
double times(double a, double b) { return a * b; }
std::complex<double> times(std::complex<double> a, std::complex<double> b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

template <class W>
W column_dot(const Matrix<W>& A, Index p, Index q) {
  return std::transform_reduce(&A(0, p), &A(0, p) + A.rows(), &A(0, q), W{}, std::plus{},
                               [](W a, W b) { return times(conjugate(a), b); });
}

template <class W>
void rotate(Matrix<W>& A, Index p, Index q, double cosine, W sine) {
  for (Index i = 0; i < A.rows(); ++i) {
    const W old = A(i, p);
    A(i, p) = cosine * old - times(conjugate(sine), A(i, q));
    A(i, q) = times(sine, old) + cosine * A(i, q);
  }
}

/// Returns whether any pair of columns still needed a rotation.
template <class W>
bool sweep(Matrix<W>& A, Matrix<W>& right, double negligible) {
  const double threshold = std::sqrt(static_cast<double>(A.rows())) * epsilon<W>;
  std::vector<double> sizes(A.cols());
  for (Index j = 0; j < A.cols(); ++j) {
    sizes[j] = column_norm(A, j);
  }
  bool has_rotated = false;
  for (Index p = 0; p < A.cols(); ++p) {
    for (Index q = p + 1; q < A.cols(); ++q) {
      const W overlap = column_dot(A, p, q);
      if (std::min(sizes[p], sizes[q]) <= negligible ||
          !(std::abs(overlap) > threshold * sizes[p] * sizes[q])) {
        continue;
      }
      const double ratio = (sizes[q] - sizes[p]) * (sizes[q] + sizes[p]) / (2 * std::abs(overlap));
      const double tangent = std::copysign(1.0, ratio) / (std::abs(ratio) + std::hypot(1, ratio));
      const double cosine = 1 / std::hypot(1, tangent);
      const W sine = cosine * tangent / std::abs(overlap) * overlap;
      rotate(A, p, q, cosine, sine);
      rotate(right, p, q, cosine, sine);
      sizes[p] = std::sqrt(std::real(column_dot(A, p, p)));
      sizes[q] = std::sqrt(std::real(column_dot(A, q, q)));
      has_rotated = true;
    }
  }
  return has_rotated;
}

/// Makes column j the unit vector that the columns before it cover least, orthogonal to them.
template <class W>
void complete(Matrix<W>& U, Index j) {
  std::vector<double> covered(U.rows());
  for (Index i = 0; i < U.rows(); ++i) {
    U(i, j) = 0;
    for (Index p = 0; p < j; ++p) {
      covered[i] += std::norm(U(i, p));
    }
  }
  U(std::ranges::min_element(covered) - covered.begin(), j) = 1;
  for (Index turn = 0; turn < 2 * j; ++turn) {
    const W part = column_dot(U, turn % j, j);
    for (Index i = 0; i < U.rows(); ++i) {
      U(i, j) -= part * U(i, turn % j);
    }
  }
}

}  // namespace

template <class W>
SingularSystem<W> singular_system(Matrix<W> A) {
  const Index n = A.cols();
  const double negligible = 1e-60 * std::sqrt(frobenius_inner(A, A));
  Matrix<W> right = identity<W>(n);
  for (int sweeps = 0; sweeps < 60 && sweep(A, right, negligible); ++sweeps) {
  }
  std::vector<double> sizes(n);
  std::vector<Index> order(n);
  for (Index j = 0; j < n; ++j) {
    sizes[j] = column_norm(A, j);
    order[j] = j;
  }
  std::ranges::stable_sort(order, std::greater{}, [&](Index j) { return sizes[j]; });

  SingularSystem<W> system{{}, select_columns(A, order), select_columns(right, order)};
  for (Index j = 0; j < n; ++j) {
    system.values.push_back(sizes[order[j]] > negligible ? sizes[order[j]] : 0);
    if (system.values[j] == 0) {
      complete(system.left, j);
    }
    const double size = column_norm(system.left, j);
    std::for_each_n(&system.left(0, j), n, [&](W& entry) { entry /= size; });
  }
  return system;
}

template SingularSystem<double> singular_system(Matrix<double>);
template SingularSystem<std::complex<double>> singular_system(Matrix<std::complex<double>>);

}  // namespace eigenscape::detail
