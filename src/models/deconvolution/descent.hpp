// The local methods, for factors of any rank and samples of unit norm.
#pragma once

#include "estimate/factor_tangent.hpp"
#include "models/deconvolution/channel.hpp"
#include "refine/marquardt.hpp"

namespace eigenscape::detail {

/// Complex numbers as pairs of reals.
template <class T>
Vector reals_of(const Matrix<T>& X) {
  const auto* first = reinterpret_cast<const double*>(X.data());
  return {first, first + X.rows() * X.cols() * (is_complex<T> ? 2 : 1)};
}

template <class T>
MatrixRef<T> columns_in(const Vector& reals, Index rows) {
  return {reinterpret_cast<const T*>(reals.data()), rows,
          std::ssize(reals) / rows / (is_complex<T> ? 2 : 1)};
}

template <Scalar T>
class ChannelSquares final : public LeastSquares {
 public:
  /// It views all four, and keeps its point in X.
  ChannelSquares(const Channel<T>& channel, const Matrix<T>& y, Matrix<T>& X, Budget& budget)
      : channel_(channel), y_(y), X_(X), budget_(budget) {}

  double cost() override;
  Trial try_step(double damping) override;
  void accept() override;

  /// Alternating least squares, under a ridge that fades. While that is strong, the fit cannot
  /// follow the start's errors into a spurious minimum. @throws Interruption if the budget ends.
  void alternate();

 private:
  enum Side { kernels = 1, messages = 2, both = 3 };

  /// The samples less the fit.
  [[nodiscard]] Matrix<T> residual_of(const Matrix<T>& X, const Matrix<T>& signals) const;
  [[nodiscard]] Matrix<T> forth(MatrixRef<T> step, Side side) const;
  [[nodiscard]] Vector back(const Matrix<T>& weights, Side side) const;
  [[nodiscard]] Vector solve(Vector push, Side side, double shift, const CgLimits& limits) const;
  /// The mean of JᵀJ's diagonal, for a balanced point.
  [[nodiscard]] double typical() const;

  const Channel<T>& channel_;
  const Matrix<T>& y_;
  Matrix<T>& X_;
  Budget& budget_;
  Matrix<T> signals_;
  Matrix<T> residual_;
  std::tuple<Matrix<T>, Matrix<T>, Matrix<T>> trial_;  ///< Of those three.
};

}  // namespace eigenscape::detail
