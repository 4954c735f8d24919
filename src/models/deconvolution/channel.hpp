// y = Σⱼ hⱼ ⊛ C mⱼ is linear in the matrix Σⱼ hⱼmⱼᵀ, which is LRᴴ for the factors hⱼ above
// conj(mⱼ). The code is made orthonormal, and the messages are in those coordinates.
#pragma once

#include "backend/host.hpp"
#include "core/budget.hpp"
#include "estimate/low_rank.hpp"

namespace eigenscape::detail {

template <Scalar T>
class Channel {
 public:
  /// @throws InvalidArgument unless the code is finite, with independent columns.
  Channel(MatrixRef<T> code, Index taps);

  [[nodiscard]] Index samples() const { return basis_.rows(); }

  /// The coded messages of some factors.
  [[nodiscard]] Matrix<T> signals(MatrixRef<T> X) const;
  /// y += Σⱼ (kernel j of X) ⊛ (signal j).
  void add_convolutions(T* y, MatrixRef<T> X, const Matrix<T>& signals) const;
  /// Each half of [Ω R; Ωᴴ L], where Ω is the sum of the measuring matrices with the weights w.
  void pull_kernels(const T* w, const Matrix<T>& signals, View<T> image) const;
  void pull_messages(const T* w, MatrixRef<T> X, View<T> image) const;
  [[nodiscard]] Matrix<T> pull(const T* w, MatrixRef<T> X) const;

  /// The same factors for the user's code, and back.
  [[nodiscard]] Matrix<T> to_user(MatrixRef<T> X) const { return turned(X, to_user_); }
  [[nodiscard]] Matrix<T> from_user(MatrixRef<T> X) const { return turned(X, from_user_); }

  const Stacking shape;
  double unit = 1;  ///< Of the user's code.

 private:
  [[nodiscard]] Matrix<T> turned(MatrixRef<T> X, const Matrix<T>& C) const;

  BackendPointer<T> backend_ = cpu_backend<T>();
  Matrix<T> basis_;  ///< Conjugated, as the factors hold the messages.
  Matrix<T> from_user_;
  Matrix<T> to_user_;
};

}  // namespace eigenscape::detail
