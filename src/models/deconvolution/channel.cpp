#include "models/deconvolution/channel.hpp"

#include "core/text.hpp"
#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {
namespace {

template <class T>
Matrix<T> conjugated(MatrixRef<T> X) {
  Matrix<T> Y(X.rows, X.cols);
  for (Index j = 0; j < X.cols; ++j) {
    for (Index i = 0; i < X.rows; ++i) {
      Y(i, j) = conjugate(X(i, j));
    }
  }
  return Y;
}

/// The circular shifts of a signal by 0, 1, … places, later or earlier, as the columns of a view.
template <class T>
class Shifts {
 public:
  Shifts(const T* signal, Index length, Index count, bool are_later)
      : entries_(signal, signal + length) {
    const Index more = count - 1;
    are_later ? entries_.insert(entries_.begin(), signal + length - more, signal + length)
              : entries_.insert(entries_.end(), signal, signal + more);
    view = {entries_.data() + (are_later ? more : 0), length, count, 1, are_later ? -1 : 1};
  }
  Shifts(const Shifts&) = delete;

  MatrixRef<T> view;

 private:
  std::vector<T> entries_;
};

}  // namespace

template <Scalar T>
Channel<T>::Channel(MatrixRef<T> code, Index taps) : shape{taps, code.cols, false} {
  require_memory(static_cast<double>(sizeof(T) * code.cols) *
                     static_cast<double>(3 * code.rows + 4 * code.cols),
                 "a copy of the code", "Pass a shorter message.");
  basis_ = conjugated(code);
  const std::vector<Entry<T>> largest = backend_->largest_entries(basis_, 0);
  std::vector<T> gains;
  unit = 0;
  for (Index j = 0; j < code.cols; ++j) {
    if (!is_finite(largest[j].value)) {
      refuse("the code is NaN or infinite at [", largest[j].row, ", ", j, "]. Check it.");
    }
    unit = std::max(unit, std::abs(largest[j].value));
    gains.push_back(reciprocal_scale<T>(std::abs(largest[j].value)));
  }
  backend_->scale_columns(basis_.view(), gains);
  const Space<T> space = cpu_space<T>(code.rows);
  const std::vector<double> lengths = space.norms(basis_);
  const Tall<T> given = space.upload(basis_);
  RandomColumns random;
  make_orthonormal<T>(space, basis_.view(), random);
  from_user_ = space.inner(basis_, given);
  // With less of a column left, the message would keep fewer digits than an exact fit claims.
  constexpr double least_left = 1e-7;
  for (Index j = 0; j < code.cols; ++j) {
    if (!(std::abs(from_user_(j, j)) > least_left * lengths[j])) {
      refuse("column ", j, " (from 0) of the code is ",
             lengths[j] > 0 ? "a combination of those before it" : "zero",
             ", so no message can be read. Leave it out.");
    }
    for (Index i = 0; i < code.cols; ++i) {
      from_user_(i, j) = i > j ? T{} : from_user_(i, j) / (std::real(gains[j]) * unit);
    }
  }
  to_user_ = upper_inverse(from_user_);
}

template <Scalar T>
Matrix<T> Channel<T>::signals(MatrixRef<T> X) const {
  Matrix<T> messages(shape.cols, X.cols);
  copy_rows<T>(messages.view(), shape.right(X));
  Matrix<T> coded(samples(), X.cols);
  backend_->assign_product(coded.view(), basis_, messages);
  return conjugated<T>(coded);
}

template <Scalar T>
void Channel<T>::add_convolutions(T* y, MatrixRef<T> X, const Matrix<T>& signals) const {
  Matrix<T> negated(shape.rows, 1);
  for (Index j = 0; j < X.cols; ++j) {
    std::transform(&X(0, j), &X(0, j) + shape.rows, negated.data(), std::negate{});
    backend_->subtract_product(
        {y, samples(), 1}, Shifts<T>(&signals(0, j), samples(), shape.rows, true).view, negated);
  }
}

template <Scalar T>
void Channel<T>::pull_kernels(const T* w, const Matrix<T>& signals, View<T> image) const {
  for (Index j = 0; j < image.cols; ++j) {
    const Shifts<T> later(&signals(0, j), samples(), shape.rows, true);
    copy_rows<T>(shape.left(image).columns(j, 1), backend_->inner(later.view, {w, samples(), 1}));
  }
}

template <Scalar T>
void Channel<T>::pull_messages(const T* w, MatrixRef<T> X, View<T> image) const {
  Matrix<T> kernels(shape.rows, X.cols);
  copy_rows<T>(kernels.view(), shape.left(X));
  const Shifts<T> earlier(conjugated<T>({w, samples(), 1}).data(), samples(), shape.rows, false);
  Matrix<T> correlations(samples(), X.cols);
  backend_->assign_product(correlations.view(), earlier.view, kernels);
  copy_rows<T>(shape.right(image), backend_->inner(basis_, correlations));
}

template <Scalar T>
Matrix<T> Channel<T>::pull(const T* w, MatrixRef<T> X) const {
  Matrix<T> image(X.rows, X.cols);
  pull_kernels(w, signals(X), image.view());
  pull_messages(w, X, image.view());
  return image;
}

template <Scalar T>
Matrix<T> Channel<T>::turned(MatrixRef<T> X, const Matrix<T>& C) const {
  Matrix<T> Y(X.rows, X.cols);
  copy_rows<T>(Y.view(), X);
  set_submatrix(Y, shape.rows, 0, product(C, submatrix(Y, shape.rows, 0, shape.cols, X.cols)));
  return Y;
}

template class Channel<double>;
template class Channel<std::complex<double>>;

}  // namespace eigenscape::detail
