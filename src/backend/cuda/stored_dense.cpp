#include "backend/cuda/libraries.hpp"
#include "backend/cuda/stored.hpp"

namespace eigenscape::detail::gpu {
namespace {

/// The kernels see memory as a column-major matrix S. A row-major A is Sᵀ.
template <Scalar T>
class StoredDense final : public StoredMatrix<T> {
 public:
  StoredDense(GpuPointer gpu, Tall<const T> A)
      : gpu_(std::move(gpu)),
        by_rows_(!has_plain_columns<const T>(A)),
        S_{by_rows_ ? A.transposed() : MatrixRef<T>(A), A.memory} {}

  void multiply(ConstBlock<T> X, Block<T> Y, Fusion fusion, bool hermitian) const override {
    if (is_precise_) {
      // A Hermitian matrix is the conjugate of its transpose, and Sᵀ has contiguous rows.
      return precise_product<T>(*gpu_, by_rows_ || hermitian ? S_.transposed() : MatrixRef<T>(S_),
                                hermitian, hermitian && !by_rows_, X, Y, fusion);
    }
    if constexpr (!is_complex<T>) {
      if (const auto terms = hermitian ? symmetric_product<T>(*gpu_, S_, X) : std::nullopt) {
        return Elementwise<T>::add_up(*gpu_, *terms, X, Y, fusion);
      }
    }
    const Form form = by_rows_ ? Form::transposed : Form::plain;
    Elementwise<T>::add_up(*gpu_, multiply_to_terms<T>(*gpu_, form, S_, X), X, Y, fusion);
  }

  void multiply_adjoint(ConstBlock<T> X, Block<T> Y) const override {
    if (is_precise_) {
      return precise_product<T>(*gpu_, by_rows_ ? MatrixRef<T>(S_) : S_.transposed(), false, true,
                                X, Y, {});
    }
    const Form form = by_rows_ ? Form::plain : Form::adjoint;
    through_conjugates(X, Y, [&](ConstBlock<T> x) {
      return std::optional(multiply_to_terms<T>(*gpu_, form, S_, x));
    });
  }

  bool multiply_gram(ConstBlock<T> X, Block<T> Y, std::span<const Real<T>> weights,
                     bool of_adjoint) const override {
    if (is_precise_) {
      return false;
    }
    const auto here = gpu_->resident(weights);
    return by_rows_ != of_adjoint && through_conjugates(X, Y, [&](ConstBlock<T> x) {
             return gram_product<T>(*gpu_, S_, weights.empty() ? nullptr : here.data, x);
           });
  }

  [[nodiscard]] StoredPointer<T> precise() const override {
    const auto view = std::make_shared<StoredDense>(*this);
    view->is_precise_ = true;
    return view;
  }

  [[nodiscard]] Hints hints() const override {
    const double entries = static_cast<double>(S_.rows) * static_cast<double>(S_.cols);
    return is_precise_ ? Hints{.cost = precise_slowdown * entries}
                       : Hints{.width = 8, .cost = entries};
  }

  [[nodiscard]] bool is_dense() const override { return true; }

  [[nodiscard]] std::vector<T> fetch_diagonal(Index step) const override {
    const Tall<T> found = gpu_->allocate<T>(pieces_of(std::min(S_.rows, S_.cols), step));
    Elementwise<T>::copy(*gpu_, found,
                         {S_.data, found.rows, 1, step * (S_.row_stride + S_.col_stride), 0});
    return gpu_->fetch<T>(found);
  }

  void visit(const EntryVisitor<Wide<T>>& visitor) const override {
    const Index panel = pieces_of(1 << 20, S_.rows);
    for (Index left = 0; left < S_.cols; left += panel) {
      const std::vector<T> entries =
          gpu_->fetch<T>(S_.columns(left, std::min(panel, S_.cols - left)));
      for (Index p = 0; p < std::ssize(entries); ++p) {
        const Index i = p % S_.rows;
        const Index j = left + p / S_.rows;
        visitor(by_rows_ ? j : i, by_rows_ ? i : j, entries[p]);
      }
    }
  }

 private:
  /// Y ← product(X), conjugated on the way in and out if A is row-major. Returns whether there is
  /// one.
  template <class Product>
  bool through_conjugates(ConstBlock<T> X, Block<T> Y, Product product) const {
    const bool conjugates = by_rows_ && is_complex<T>;
    const Tall<T> flipped = conjugates ? gpu_->allocate<T>(X.rows, X.cols) : Tall<T>{};
    Elementwise<T>::copy(*gpu_, flipped, X, true);
    std::optional<Terms<T>> terms = product(conjugates ? ConstBlock<T>(flipped) : X);
    if (terms) {
      terms->is_conjugate = conjugates;
      Elementwise<T>::add_up(*gpu_, *terms, X, Y, {});
    }
    return terms.has_value();
  }

  GpuPointer gpu_;
  bool by_rows_;
  Tall<const T> S_;
  bool is_precise_ = false;
};

}  // namespace

template <Scalar T>
StoredPointer<T> store_dense(GpuPointer gpu, Tall<const T> A) {
  if (!has_plain_columns<const T>(A) && !has_plain_columns(A.transposed())) {
    const Tall<T> copy = gpu->allocate<T>(A.rows, A.cols);
    Elementwise<T>::copy(*gpu, copy, A);
    A = {copy, copy.memory};
  }
  return std::make_shared<StoredDense<T>>(std::move(gpu), std::move(A));
}

#define INSTANTIATE(T) template StoredPointer<T> store_dense<T>(GpuPointer, Tall<const T>);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail::gpu
