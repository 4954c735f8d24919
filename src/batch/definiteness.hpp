#pragma once

#include "backend/cpu/cpu.hpp"
#include "core/host_memory.hpp"

namespace eigenscape::detail {

/// That side · A lies below a level, outside the span of the vectors. Those and A are padded with
/// zeros to their stride, a multiple of eight.
template <Scalar T>
struct DefinitenessClaim {
  MatrixRef<T> A;
  MatrixRef<T> vectors;
  double norm;  ///< Of A, roughly.
  double side;
  double level;
};

/// Proves such claims by a Cholesky factorisation. It computes in type C, and owns workspace.
template <Scalar C>
class Definiteness {
 public:
  /// By how much the level must be lowered for rounding to be unable to fake a proof: the
  /// factorisation's error is at most (n + 1)ε/2 of the trace (Rump 2006), and forming the matrix
  /// adds a few ε for each vector.
  template <Scalar T>
  static double margin(const DefinitenessClaim<T>& claim) {
    const auto n = static_cast<double>(claim.A.rows);
    const auto k = static_cast<double>(claim.vectors.cols);
    double trace = n * claim.level;
    for (Index i = 0; i < claim.A.rows; ++i) {
      trace -= claim.side * std::real(claim.A(i, i));
    }
    constexpr double spare_roundings = 8;
    return (n + k + spare_roundings) * epsilon<C> *
           (std::abs(trace) + std::sqrt(n) * std::abs(claim.level) + 2 * lift * k * claim.norm);
  }

  /// Whether level − side · A + lift · norm · XXᴴ is positive definite, as computed.
  template <Scalar T>
  bool holds(const DefinitenessClaim<T>& claim) {
    const auto [A, X, norm, side, level] = claim;
    const Index stride = A.col_stride;
    const Index size = (A.rows + cholesky_panel - 1) / cholesky_panel * cholesky_panel;
    if (const Index count = stride * (X.cols + size); count > count_) {
      memory_ = allocate_host(count * sizeof(C));
      count_ = count;
    }
    const View<C> M{static_cast<C*>(memory_.get()) + X.cols * stride, stride, size};
    const auto write = [&](const T* from, Index top, Index j, double factor) {
      std::transform(from + top, from + stride, &M(top, j),
                     [=](Wide<T> entry) { return static_cast<C>(factor * entry); });
    };
    for (Index j = 0; j < X.cols; ++j) {
      write(&X(0, j), 0, j - X.cols, std::sqrt(lift));
    }
    for (Index j = 0; j < size; ++j) {
      write(&A(0, j), j / 8 * 8, j, -side / norm);
      M(j, j) += static_cast<Real<C>>(j < A.rows ? level / norm : 1);
    }
    return kernels_.small_cholesky({M.data, stride, size, X.cols});
  }

 private:
  /// In norms: enough to take the vectors' own values out of the way.
  static constexpr double lift = 4;

  const Kernels<C>& kernels_ = Cpu{}.kernels<C>();
  std::shared_ptr<void> memory_;
  Index count_ = 0;
};

}  // namespace eigenscape::detail
