#pragma once

#include "core/text.hpp"
#include "operators/linear_map.hpp"

namespace eigenscape::detail {

/// A dense or sparse matrix that a back end stores.
template <Scalar T>
class MatrixMap final : public LinearMap<T> {
 public:
  /// With `hermitian`, which may be the matrix itself, products go through that and may read half.
  MatrixMap(Space<T> domain, Space<T> range, std::shared_ptr<const StoredMatrix<T>> matrix,
            StoredPointer<T> hermitian = nullptr)
      : LinearMap<T>(std::move(domain), std::move(range)),
        matrix_(std::move(matrix)),
        hermitian_(std::move(hermitian)) {}

  void apply(ConstBlock<T> X, Block<T> Y) const override { apply_fused(X, Y, {}); }

  void apply_fused(ConstBlock<T> X, Block<T> Y, Fusion fusion) const override {
    fastest().multiply(X, Y, fusion, hermitian_ != nullptr);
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
    Hints stored = fastest().hints();
    stored.is_accurate = true;
    return stored;
  }

  [[nodiscard]] const StoredMatrix<T>* entries() const override { return matrix_.get(); }

  [[nodiscard]] MapPointer<T> hermitian_form() const override {
    if (hermitian_) {
      return nullptr;
    }
    const StoredPointer<T> faster = matrix_->hermitian_form();
    return with(matrix_, faster ? faster : matrix_);
  }

  [[nodiscard]] Rounded<MapPointer<T>> rounded(CopyRequest request) const override {
    const bool is_square_product = request.purpose == Purpose::hermitian;
    if (is_square_product && !hermitian_) {
      return {};
    }
    return matrix_->rounded(request).wrapped(
        1, [&](const auto& copy) { return with(copy, is_square_product ? copy : nullptr); });
  }

  [[nodiscard]] OctetsPointer octets(double factor, ConstBlock<T> vectors) const override {
    return fastest().octets(factor, vectors);
  }

  [[nodiscard]] bool may_repeat_values() const override { return fastest().may_repeat_values(); }

  [[nodiscard]] MapPointer<T> precise() const override {
    const StoredPointer<T> view = matrix_->precise();
    return view ? with(view, hermitian_ ? view : nullptr) : nullptr;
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
  [[nodiscard]] const StoredMatrix<T>& fastest() const {
    return hermitian_ ? *hermitian_ : *matrix_;
  }

  [[nodiscard]] MapPointer<T> with(const StoredPointer<T>& matrix,
                                   const StoredPointer<T>& hermitian) const {
    return std::make_shared<MatrixMap>(this->domain(), this->range(), matrix, hermitian);
  }

  StoredPointer<T> matrix_;
  StoredPointer<T> hermitian_;
};

/// A is a dense or a sparse view. Messages count its rows from `first_row`.
template <Scalar T, class Ref>
MapPointer<T> matrix_map(const BackendPointer<T>& backend, Ref A, Index first_row = 0) {
  return std::make_shared<MatrixMap<T>>(
      Space<T>{backend, A.cols}, Space<T>{backend, A.rows, A.rows, first_row}, backend->store(A));
}

}  // namespace eigenscape::detail
