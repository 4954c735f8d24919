#pragma once

#include "backend/text.hpp"
#include "operators/linear_map.hpp"

namespace eigenscape::detail {

/// A dense or sparse matrix that a back end stores.
template <Scalar T>
class MatrixMap final : public LinearMap<T> {
 public:
  MatrixMap(Space<T> domain, Space<T> range, std::shared_ptr<const StoredMatrix<T>> matrix,
            bool hermitian = false)
      : LinearMap<T>(std::move(domain), std::move(range)),
        matrix_(std::move(matrix)),
        hermitian_(hermitian) {}

  void apply(ConstBlock<T> X, Block<T> Y) const override { apply_fused(X, Y, {}); }

  void apply_fused(ConstBlock<T> X, Block<T> Y, Fusion fusion) const override {
    matrix_->multiply(X, Y, fusion, hermitian_);
  }

  void apply_adjoint(ConstBlock<T> X, Block<T> Y) const override {
    matrix_->multiply_adjoint(X, Y);
  }

  void apply_gram(ConstBlock<T> X, Block<T> Y, std::span<const Real<T>> weights) const override {
    if (!matrix_->multiply_gram(X, Y, weights, false)) {
      LinearMap<T>::apply_gram(X, Y, weights);
    }
  }

  [[nodiscard]] Hints hints() const override {
    Hints stored = matrix_->hints();
    stored.is_accurate = true;
    return stored;
  }

  [[nodiscard]] const StoredMatrix<T>* entries() const override { return matrix_.get(); }

  [[nodiscard]] MapPointer<T> hermitian_form() const override {
    return std::make_shared<MatrixMap>(this->domain(), this->range(), matrix_, true);
  }

  [[nodiscard]] std::string locate_non_finite() const override {
    std::string place;
    matrix_->visit([&](Index i, Index j, Wide<T> value) {
      if (!is_finite(value) && place.empty()) {
        place = text("[", this->range().first_row + i, ", ", j, "]");
      }
    });
    return place;
  }

 private:
  std::shared_ptr<const StoredMatrix<T>> matrix_;
  bool hermitian_;
};

/// A is a dense or a sparse view. Messages count its rows from `first_row`.
template <Scalar T, class Ref>
MapPointer<T> matrix_map(const BackendPointer<T>& backend, Ref A, Index first_row = 0) {
  return std::make_shared<MatrixMap<T>>(
      Space<T>{backend, A.cols}, Space<T>{backend, A.rows, A.rows, first_row}, backend->store(A));
}

}  // namespace eigenscape::detail
