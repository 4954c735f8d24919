#pragma once

#include <stdexcept>

#include "backend/backend.hpp"
#include "backend/cpu/cpu.hpp"
#include "core/host_memory.hpp"

namespace eigenscape::detail {

/// Beside a norm of one.
inline constexpr double negligible_coupling = 1e-40;

/// Zeroed columns on cache lines, with room to round their lengths up to eight.
template <class W>
Tall<W> padded_zeros(Index rows, Index cols) {
  const Index stride = padded_stride<W>(rows + 7);
  auto memory = allocate_host(stride * cols * sizeof(W));
  std::fill_n(static_cast<W*>(memory.get()), stride * cols, W{});
  return {{static_cast<W*>(memory.get()), rows, cols, 1, stride}, std::move(memory)};
}

/// A / scale = QTQᴴ for a real tridiagonal T. Q is the product of the I − τⱼvⱼvⱼᴴ, the last first.
template <class W>
class Reduction {
 public:
  std::vector<double> diagonal;
  std::vector<double> couplings;  ///< Entry j joins j and j + 1.
  double scale = std::numeric_limits<double>::min();

  Reduction(const Matrix<W>& A, const Kernels<W>& kernels)
      : diagonal(A.rows()), couplings(A.rows()), n_(A.rows()), kernels_(kernels), factors_(n_) {
    for (Index j = 0; j < n_; ++j) {
      for (Index i = j; i < n_; ++i) {
        if (!is_finite(A(i, j))) {
          throw std::runtime_error("the dense eigensolver did not converge");
        }
        scale = std::max({scale, std::abs(std::real(A(i, j))), std::abs(std::imag(A(i, j)))});
      }
    }
    scale = std::ldexp(1.0, std::ilogb(scale));
    for (Index j = 0; j < n_; ++j) {
      for (Index i = 0; i <= j; ++i) {
        U_(i, j) = conjugate(A(j, i)) * (1 / scale);
      }
    }
    for (Index j = n_ - 1; j >= 0; --j) {
      diagonal[j] = std::real(U_(j, j));
      if (j > 0 && choose_reflection(j)) {
        reflect_square(j);
      }
    }
  }

  /// X ← QᴴX.
  void reflect(View<W> X) const {
    std::vector<W> along(X.cols);
    for (Index j = n_ - 1; j > 0; --j) {
      const DenseJob<W> job{{&U_(0, j), 0},        1, padded(j), X.cols, {X.data, X.col_stride},
                            {X.data, X.col_stride}};
      std::ranges::fill(along, W{});
      kernels_.dots(job, {along.data(), 1});
      std::ranges::for_each(along, [&](W& entry) { entry *= -conjugate(factors_[j]); });
      kernels_.updates(job, {along.data(), 1});
    }
  }

 private:
  static Index padded(Index length) { return (length + 7) / 8 * 8; }

  [[nodiscard]] W dot(const W* x, const W* y, Index length) const {
    W sum = 0;
    kernels_.dots({{x, 0}, 1, padded(length), 1, {y, 0}, {}}, {&sum, 0});
    return sum;
  }

  /// Turns column j into the v that leaves it one real entry above the diagonal. Returns false if
  /// there is nothing to do.
  bool choose_reflection(Index j) {
    W* v = &U_(0, j);
    const W last = v[j - 1];
    std::fill(v + j - 1, v + padded(j), W{});
    const double others = std::real(dot(v, v, j)) + std::pow(std::imag(last), 2);
    if (others < negligible_coupling * negligible_coupling) {
      couplings[j - 1] = std::real(last);
      return false;
    }
    const double kept =
        -std::copysign(std::sqrt(others + std::pow(std::real(last), 2)), std::real(last));
    couplings[j - 1] = kept;
    factors_[j] = (kept - last) / kept;
    const W factor = 1.0 / (last - kept);
    std::for_each_n(v, j - 1, [&](W& entry) { entry *= factor; });
    v[j - 1] = 1;
    return true;
  }

  /// The leading j × j square loses vwᴴ + wvᴴ, with w = τAv − ½|τ|²(vᴴAv)v.
  void reflect_square(Index j) {
    W* v = &pair_(0, 0);
    W* w = &pair_(0, 1);
    std::copy_n(&U_(0, j), padded(j), v);
    std::fill_n(w, padded(j), W{});
    kernels_.hermitian({{U_.data, U_.col_stride}, j, j, 1, {v, 0}, {w, 0}}, 0);
    const W tau = factors_[j];
    const double along = std::norm(tau) * std::real(dot(v, w, j)) / 2;
    for (Index i = 0; i < j; ++i) {
      w[i] = tau * w[i] - along * v[i];
      coefficients_(0, i) = -conjugate(w[i]);
      coefficients_(1, i) = -conjugate(v[i]);
    }
    for_each_chunk({0, j}, 8, [&](Range columns) {
      kernels_.updates({{v, pair_.col_stride},
                        2,
                        padded(columns.last),
                        columns.size(),
                        {},
                        {&U_(0, columns.first), U_.col_stride}},
                       {&coefficients_(0, columns.first), 2});
    });
  }

  Index n_;
  const Kernels<W>& kernels_;
  std::vector<W> factors_;
  Tall<W> U_ = padded_zeros<W>(n_, n_);  ///< The upper triangle, and then the vⱼ.
  Tall<W> pair_ = padded_zeros<W>(n_, 2);
  Matrix<W> coefficients_{2, n_};
};

}  // namespace eigenscape::detail
