#pragma once

#include "backend/space.hpp"
#include "eigenscape/brockett.hpp"

namespace eigenscape::detail {

using landscape::Retraction;

/// G^(−1/2), for a positive definite G.
template <class W>
Matrix<W> inverse_sqrt(const Matrix<W>& G) {
  auto [values, Q] = eigensystem(G);
  for (double& value : values) {
    value = 1 / std::sqrt(value);
  }
  return product(scaled_columns(Q, values), conjugate_transpose(Q));
}

/// The blocks with orthonormal columns, under the metric ⟨U, V⟩ = Re tr(UᴴV).
template <Scalar T>
class Stiefel {
 public:
  explicit Stiefel(Space<T> space) : space_(std::move(space)) {}

  [[nodiscard]] const Space<T>& space() const { return space_; }
  [[nodiscard]] const Backend<T>& backend() const { return *space_.backend; }

  [[nodiscard]] double dot(ConstBlock<T> U, ConstBlock<T> V) const;
  [[nodiscard]] double norm(ConstBlock<T> U) const { return std::sqrt(dot(U, U)); }
  /// V ← aU + bV. V is not read if b is zero.
  void combine(double a, ConstBlock<T> U, double b, Block<T> V) const;

  /// Z ← Z − X sym(XᴴZ), its part in the tangent space at X.
  void project(ConstBlock<T> X, Block<T> Z) const;
  /// The C for which Z − XC is tangent and turns no column's phase, which no cost here can see.
  [[nodiscard]] Small<T> idle_part(ConstBlock<T> X, ConstBlock<T> Z) const;
  /// Completes a retraction: Y = X + U becomes the orthonormal YS. Returns S.
  Small<T> retract(Block<T> Y, Retraction kind = Retraction::polar) const;

  /// ‖X − VΦ‖, where the diagonal Φ gives each column of V the nearest sign or phase.
  [[nodiscard]] double distance(ConstBlock<T> X, ConstBlock<T> V) const;
  /// The sines of the principal angles from the span of X to that of V, largest first.
  [[nodiscard]] std::vector<double> sines(ConstBlock<T> X, ConstBlock<T> V) const;

 private:
  Space<T> space_;
};

}  // namespace eigenscape::detail
