#pragma once

#include "operators/linear_map.hpp"
#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {

/// (I − UUᴴ) A (I − VVᴴ) + value · UVᴴ, for orthonormal U and V. Each pass of a projection leaves
/// ε of what it removes.
template <Scalar T>
class DeflatedMap final : public LinearMap<T> {
 public:
  DeflatedMap(MapPointer<T> A, Tall<T> U, Tall<T> V, double value, int passes)
      : LinearMap<T>(A->domain(), A->range()),
        A_(std::move(A)),
        U_(std::move(U)),
        V_(std::move(V)),
        value_(value),
        passes_(passes) {}

  void apply(ConstBlock<T> X, Block<T> Y) const override {
    const Tall<T> rest = this->domain().copy_of(X);
    const Small<T> along = remove(this->domain(), V_, rest);
    A_->apply(rest, Y);
    replace(this->range(), U_, Y, along);
  }

  void apply_adjoint(ConstBlock<T> X, Block<T> Y) const override {
    const Tall<T> rest = this->range().copy_of(X);
    const Small<T> along = remove(this->range(), U_, rest);
    A_->apply_adjoint(rest, Y);
    replace(this->domain(), V_, Y, along);
  }

  [[nodiscard]] Hints hints() const override {
    const auto entries = static_cast<double>((this->domain().size + this->range().size) * V_.cols);
    return A_->hints().wrapped(A_->hints().cost + 2 * passes_ * entries);
  }

 private:
  Small<T> remove(const Space<T>& space, ConstBlock<T> Q, Block<T> X) const {
    Small<T> along = project_out<T>(space, Q, X);
    for (int pass = 1; pass < passes_; ++pass) {
      project_out<T>(space, Q, X);
    }
    return along;
  }

  void replace(const Space<T>& space, ConstBlock<T> Q, Block<T> Y, const Small<T>& along) const {
    for (int pass = 1; pass < passes_; ++pass) {
      project_out<T>(space, Q, Y);
    }
    space.backend->subtract_product(Y, Q, combination(1, space.inner(Q, Y), -value_, along));
  }

  MapPointer<T> A_;
  Tall<T> U_;
  Tall<T> V_;
  double value_;
  int passes_;
};

/// The Hermitian A on the complement of the orthonormal V, whose own span gets the eigenvalue
/// `value`. As both sides are projected, what A has along V adds no rounding errors of its size.
template <Scalar T>
MapPointer<T> deflated(const MapPointer<T>& A, const Tall<T>& V, double value) {
  return std::make_shared<DeflatedMap<T>>(A, V, V, value, 1);
}

}  // namespace eigenscape::detail
