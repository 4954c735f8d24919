// The sweep operator (Goodnight 1979), by blocks. It keeps the matrix symmetric, and ends in −A⁻¹.
#include "factor/inverse.hpp"

#include <atomic>

#include "backend/cpu/cpu.hpp"

namespace eigenscape::detail {
namespace {

/// C ← C − XYᵀ.
void subtract_outer(Matrix<double>& C, const Matrix<double>& X, const Matrix<double>& Y,
                    bool is_lower) {
  constexpr Index height = outer_height / 6;
  constexpr Index products_per_scalar = 16;
  std::vector<double*> columns(C.cols());
  for (Index j = 0; j < C.cols(); ++j) {
    columns[j] = &C(0, j);
  }
  const Cpu cpu;
  std::atomic<Index> left = (C.rows() + height - 1) / height;
  run_parts(cpu.parts_for(C.rows() * C.cols() * X.cols() / products_per_scalar), [&](int /*part*/) {
    for (Index piece = 0; (piece = --left) >= 0;) {
      cpu.kernels<double>().subtract_outer({columns.data(),
                                            C.cols(),
                                            {X.data(), X.rows()},
                                            {Y.data(), Y.rows()},
                                            X.cols(),
                                            is_lower,
                                            piece * height,
                                            std::min(C.rows(), (piece + 1) * height)});
    }
  });
}

}  // namespace

std::optional<Matrix<double>> definite_inverse(Matrix<double> A, const Poll& poll) {
  const Index n = A.rows();
  // The pivots' own inverse is slow, which only small matrices notice.
  const Index width = n < 1000 ? 24 : deepest_outer - 1;
  const auto entry = [&](Index i, Index j) -> double& { return i >= j ? A(i, j) : A(j, i); };
  Poller poller(poll);
  for (Index first = 0; first < n; first += width) {
    Matrix<double> C(n, std::min(width, n - first));
    for (Index j = 0; j < C.cols(); ++j) {
      for (Index i = 0; i < n; ++i) {
        C(i, j) = entry(i, first + j);
      }
    }
    const auto R = cholesky(submatrix(C, first, 0, C.cols(), C.cols()));
    if (!R) {
      return std::nullopt;
    }
    // Through the root, the update keeps the accuracy of Cholesky's method.
    const Matrix<double> root = upper_inverse(*R);
    Matrix<double> half(n, C.cols());
    subtract_outer(half, C, conjugate_transpose(root), false);
    subtract_outer(A, half, half, true);
    Matrix<double> X(n, C.cols());
    subtract_outer(X, half, root, false);
    set_submatrix(X, first, 0, scaled(-1, product(root, conjugate_transpose(root))));
    for (Index j = 0; j < C.cols(); ++j) {
      for (Index i = 0; i < n; ++i) {
        entry(i, first + j) = X(i, j);
      }
    }
    poller.count_products(n * n * width);
  }
  for (Index j = 0; j < n; ++j) {
    for (Index i = j; i < n; ++i) {
      A(j, i) = A(i, j) = -A(i, j);
    }
  }
  return A;
}

}  // namespace eigenscape::detail
