#pragma once

#include "estimate/factor_tangent.hpp"
#include "models/matrix_sensing/surrogate.hpp"

namespace eigenscape::detail {

/// Sets the column `entries` to LRᴴ, row after row.
template <class T>
void unfold_product(MatrixRef<T> X, Stacking shape, const Backend<T>& backend, T* entries) {
  const MatrixRef<T> L = shape.left(X);
  const MatrixRef<T> R = shape.right(X);
  // M row after row is Mᵀ = conj(R)Lᵀ column after column.
  Matrix<T> conjugated(R.rows, R.cols);
  Small<T> transposed(L.cols, L.rows);
  for (Index j = 0; j < X.cols; ++j) {
    std::transform(&R(0, j), &R(0, j) + R.rows, &conjugated(0, j), conjugate<T>);
    for (Index i = 0; i < L.rows; ++i) {
      transposed(j, i) = L(i, j);
    }
  }
  backend.assign_product({entries, shape.cols, shape.rows}, conjugated, transposed);
}

/// Of the fit X to Q vec(M) = u.
template <class T>
class SensingTangent final : public FactorTangent<T> {
  using Base = FactorTangent<T>;
  using Base::as_block, Base::as_reals, Base::basis_, Base::shape_;

 public:
  SensingTangent(MapPointer<T> Q, const Tall<T>& u, const Matrix<T>& X, Stacking shape,
                 double numbers, Budget& budget)
      : Base(X, shape, {.weights = u.rows * (is_complex<T> ? 2 : 1), .numbers = numbers}),
        Q_(std::move(Q)),
        u_(u),
        X_(X),
        budget_(budget) {}

  [[nodiscard]] Vector forth(const Vector& step) const override {
    return measured(this->change(as_block(step, basis_.rows()), basis_),
                    {shape_.rows, shape_.cols, false});
  }

  /// Unlike `forth` and `back` in turn, this reads a stored matrix once.
  void normal(const Vector& step, Vector& result) const override {
    const Tall<T> work = Q_->domain().allocate(2);
    unfold_product<T>(this->change(as_block(step, basis_.rows()), basis_),
                      {shape_.rows, shape_.cols, false}, Q_->backend(), work.data);
    budget_.count_pass(1);
    Q_->apply_gram(work.columns(0, 1), work.columns(1, 1), {});
    as_reals(hermitian_of(&work(0, 1), shape_, gain())->apply_to(basis_), result);
  }

  /// The residual softens a weak component, which turns towards the noise.
  void curvature(const Vector& step, Vector& result) const override {
    if (!of_residual_.apply) {
      of_residual_ = dual(residual());
    }
    normal(step, result);
    const Index size = this->sizes.dual;
    Vector image(size);
    for (Index j = 0; j < basis_.cols(); ++j) {
      of_residual_.apply({&step[j * size], &step[j * size] + size}, image);
      for (Index i = 0; i < size; ++i) {
        result[j * size + i] -= image[i] / this->values_[j];
      }
    }
  }

  [[nodiscard]] Vector residual() const override {
    Vector r;
    as_reals(u_, r);
    update(r, -1, measured(X_, shape_));
    return r;
  }

  [[nodiscard]] Product dual(Vector weights) const override {
    const Tall<T> sum = Q_->domain().allocate(1);
    budget_.count_pass(1);
    Q_->apply_adjoint(as_block(weights, u_.rows), sum);
    return {[sum, S = hermitian_of(sum.data, shape_, gain())](const Vector& x, Vector& y) {
              as_reals(S->apply_to(as_block(x, S->domain().size)), y);
            },
            0};
  }

 private:
  /// One factor stands on both sides of a semidefinite matrix.
  [[nodiscard]] double gain() const { return shape_.is_semidefinite ? 2 : 1; }

  [[nodiscard]] Vector measured(const Matrix<T>& X, Stacking shape) const {
    const Tall<T> entries = Q_->domain().allocate(1);
    unfold_product<T>(X, shape, Q_->backend(), entries.data);
    budget_.count_pass(1);
    Vector values;
    as_reals(Q_->apply_to(entries), values);
    return values;
  }

  MapPointer<T> Q_;
  Tall<T> u_;
  Matrix<T> X_;
  Budget& budget_;
  mutable Product of_residual_;
};

}  // namespace eigenscape::detail
