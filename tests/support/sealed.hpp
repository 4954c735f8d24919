// The CPU's back end behind addresses that fault when touched. Without a GPU, it shows that the
// algorithms leave the elements of their blocks to the back end.
#pragma once

#include <bit>

#include "backend/cpu/cpu_backend.hpp"

namespace eigenscape::test {

constexpr std::uintptr_t seal = std::uintptr_t{1} << 54U;

template <class T>
T* opened(T* pointer) {
  return std::bit_cast<T*>(std::bit_cast<std::uintptr_t>(pointer) & ~seal);
}

/// For an array that may also be the host's.
template <class T>
View<T> either(View<T> X) {
  X.data = opened(X.data);
  return X;
}

template <class T>
View<T> opened(View<T> X) {
  if (X.rows > 0 && X.cols > 0 && X.data == opened(X.data)) {
    throw std::logic_error("a host's array was taken for the back end's");
  }
  return either(X);
}

template <class T>
std::span<const T> either(std::span<const T> array) {
  return {opened(array.data()), array.size()};
}

template <class T>
class SealedMatrix final : public detail::StoredMatrix<T> {
 public:
  SealedMatrix(detail::StoredPointer<T> plain, Index diagonal_length)
      : plain_(std::move(plain)), diagonal_length_(diagonal_length) {}

  void multiply(MatrixRef<T> X, View<T> Y, detail::Fusion fusion, bool hermitian) const override {
    plain_->multiply(opened(X), opened(Y), fusion, hermitian);
  }
  void multiply_adjoint(MatrixRef<T> X, View<T> Y) const override {
    plain_->multiply_adjoint(opened(X), opened(Y));
  }
  bool multiply_gram(MatrixRef<T> X, View<T> Y, std::span<const Real<T>> weights,
                     bool of_adjoint) const override {
    return plain_->multiply_gram(opened(X), opened(Y), either(weights), of_adjoint);
  }
  [[nodiscard]] detail::StoredPointer<T> precise() const override {
    return std::make_shared<SealedMatrix>(plain_->precise(), diagonal_length_);
  }
  [[nodiscard]] detail::Hints hints() const override { return plain_->hints(); }
  [[nodiscard]] bool is_dense() const override { return plain_->is_dense(); }
  [[nodiscard]] std::vector<T> fetch_diagonal(Index step) const override {
    std::vector<T> found((diagonal_length_ + step - 1) / step);
    plain_->visit([&](Index i, Index j, detail::Wide<T> entry) {
      if (i == j && i % step == 0) {
        found[i / step] += static_cast<T>(entry);
      }
    });
    return found;
  }
  void visit(const detail::EntryVisitor<detail::Wide<T>>& visitor) const override {
    plain_->visit(visitor);
  }

 private:
  detail::StoredPointer<T> plain_;
  Index diagonal_length_;
};

template <class T>
class SealedBackend final : public detail::Backend<T> {
 public:
  using Small = detail::Small<T>;
  using Stored = detail::StoredPointer<T>;

  [[nodiscard]] detail::BackendPointer<Real<T>> for_reals() const override {
    return std::make_shared<SealedBackend<Real<T>>>();
  }
  [[nodiscard]] detail::Place place() const override { return {0}; }

  [[nodiscard]] Stored store(MatrixRef<T> A) const override { return sealed(either(A)); }
  [[nodiscard]] Stored store(SparseRef<T, std::int32_t> A) const override { return sealed(A); }
  [[nodiscard]] Stored store(SparseRef<T, std::int64_t> A) const override { return sealed(A); }

  [[nodiscard]] detail::Tall<T> allocate(Index rows, Index cols, Order order) const override {
    detail::Tall<T> X = cpu_->allocate(rows, cols, order);
    X.data = std::bit_cast<T*>(std::bit_cast<std::uintptr_t>(X.data) | seal);
    return X;
  }
  [[nodiscard]] detail::Tall<const T> resident(MatrixRef<T> X) const override {
    detail::Tall<T> copy = allocate(X.rows, X.cols, Order::column_major);
    copy.col_stride = X.rows;
    upload(copy, X);
    return {copy, copy.memory};
  }
  void copy(View<T> to, MatrixRef<T> from) const override { cpu_->copy(opened(to), opened(from)); }
  void upload(View<T> to, MatrixRef<T> from) const override {
    cpu_->copy(opened(to), either(from));
  }
  void download(View<T> to, MatrixRef<T> from) const override {
    cpu_->copy(either(to), opened(from));
  }
  void fill_random(View<T> X, detail::RandomColumns source, Index first_row) const override {
    cpu_->fill_random(opened(X), source, first_row);
  }
  void fill_identity(View<T> X, Index shift) const override {
    cpu_->fill_identity(opened(X), shift);
  }

  [[nodiscard]] Small inner(MatrixRef<T> A, MatrixRef<T> B) const override {
    return cpu_->inner(opened(A), opened(B));
  }
  [[nodiscard]] std::vector<double> column_inner(MatrixRef<T> A, MatrixRef<T> B) const override {
    return cpu_->column_inner(opened(A), opened(B));
  }
  [[nodiscard]] std::vector<detail::Entry<T>> largest_entries(MatrixRef<T> X,
                                                              double leeway) const override {
    return cpu_->largest_entries(opened(X), leeway);
  }

  void assign_product(View<T> Y, MatrixRef<T> A, const Small& C) const override {
    cpu_->assign_product(opened(Y), opened(A), C);
  }
  void subtract_product(View<T> Y, MatrixRef<T> A, const Small& C) const override {
    cpu_->subtract_product(opened(Y), opened(A), C);
  }
  void add_scaled(View<T> Y, MatrixRef<T> X, std::span<const double> a,
                  std::span<const double> b) const override {
    cpu_->add_scaled(opened(Y), opened(X), a, b);
  }
  void scale_columns(View<T> X, std::span<const detail::Wide<T>> factors) const override {
    cpu_->scale_columns(opened(X), factors);
  }
  void scale_rows(View<T> X, std::span<const Real<T>> factors) const override {
    cpu_->scale_rows(opened(X), either(factors));
  }

 private:
  template <class Ref>
  [[nodiscard]] Stored sealed(Ref A) const {
    return std::make_shared<SealedMatrix<T>>(cpu_->store(A), std::min(A.rows, A.cols));
  }

  detail::BackendPointer<T> cpu_ = detail::cpu_backend<T>();
};

inline Device sealed_device() {
  return Device(std::make_shared<detail::Backends>(
      std::make_shared<SealedBackend<float>>(), std::make_shared<SealedBackend<double>>(),
      std::make_shared<SealedBackend<std::complex<float>>>(),
      std::make_shared<SealedBackend<std::complex<double>>>()));
}

}  // namespace eigenscape::test
