#include "models/deconvolution/descent.hpp"

namespace eigenscape::detail {
namespace {

template <class T>
void balance_sides(Matrix<T>& X, Stacking shape) {
  const auto backend = cpu_backend<T>();
  const View<T> L = shape.left(X.view());
  const View<T> R = shape.right(X.view());
  const Vector left = backend->column_inner(L, L);
  const Vector right = backend->column_inner(R, R);
  for (Index j = 0; j < X.cols(); ++j) {
    const double gain = left[j] > 0 && right[j] > 0 ? std::pow(right[j] / left[j], 0.25) : 1;
    for (Index i = 0; i < X.rows(); ++i) {
      X(i, j) *= i < shape.rows ? gain : 1 / gain;
    }
  }
}

template <class T>
Matrix<T> moved(Matrix<T> X, const Vector& step, Stacking shape) {
  std::transform(X.data(), X.data() + X.rows() * X.cols(), columns_in<T>(step, X.rows()).data,
                 X.data(), std::plus{});
  balance_sides(X, shape);
  return X;
}

}  // namespace

template <Scalar T>
Matrix<T> ChannelSquares<T>::residual_of(const Matrix<T>& X, const Matrix<T>& signals) const {
  budget_.spend(1);
  Matrix<T> negated = scaled(-1, y_);
  channel_.add_convolutions(negated.data(), X, signals);
  return scaled(-1, negated);
}

template <Scalar T>
Matrix<T> ChannelSquares<T>::forth(MatrixRef<T> step, Side side) const {
  Matrix<T> change(y_.rows(), 1);
  if (side != messages) {
    channel_.add_convolutions(change.data(), step, signals_);
  }
  if (side != kernels) {
    channel_.add_convolutions(change.data(), X_, channel_.signals(step));
  }
  return change;
}

template <Scalar T>
Vector ChannelSquares<T>::back(const Matrix<T>& weights, Side side) const {
  Matrix<T> step(X_.rows(), X_.cols());
  if (side != messages) {
    channel_.pull_kernels(weights.data(), signals_, step.view());
  }
  if (side != kernels) {
    channel_.pull_messages(weights.data(), X_, step.view());
  }
  return reals_of(step);
}

template <Scalar T>
Vector ChannelSquares<T>::solve(Vector push, Side side, double shift,
                                const CgLimits& limits) const {
  const Product H{[&](const Vector& step, Vector& image) {
    budget_.count_pass(1);
    image = back(forth(columns_in<T>(step, X_.rows()), side), side);
    update(image, shift, step);
  }};
  return conjugate_gradients(H, std::move(push), limits, budget_).x;
}

template <Scalar T>
double ChannelSquares<T>::typical() const {
  return frobenius_inner(X_, X_) / static_cast<double>(2 * X_.cols());
}

template <Scalar T>
double ChannelSquares<T>::cost() {
  balance_sides(X_, channel_.shape);
  signals_ = channel_.signals(X_);
  residual_ = residual_of(X_, signals_);
  return frobenius_inner(residual_, residual_);
}

template <Scalar T>
LeastSquares::Trial ChannelSquares<T>::try_step(double damping) {
  constexpr CgLimits limits{1e-2, 500};
  const Vector push = back(residual_, both);
  const Vector step = solve(push, both, damping * typical(), limits);
  const Matrix<T> change = forth(columns_in<T>(step, X_.rows()), both);
  auto& [X, signals, residual] = trial_;
  X = moved(X_, step, channel_.shape);
  signals = channel_.signals(X);
  residual = residual_of(X, signals);
  return {frobenius_inner(residual, residual),
          2 * dot(push, step) - frobenius_inner(change, change)};
}

template <Scalar T>
void ChannelSquares<T>::accept() {
  std::tie(X_, signals_, residual_) = std::move(trial_);
}

template <Scalar T>
void ChannelSquares<T>::alternate() {
  // From the mean of the diagonal to a thousandth of it. A longer kernel has deeper notches, and
  // must cool more slowly.
  constexpr double few_unknowns = 25;
  const double slowness = std::sqrt(std::max(1.0, static_cast<double>(X_.rows()) / few_unknowns));
  const auto sweeps = static_cast<int>(40 * slowness);
  const double fading = std::pow(0.84, 1 / slowness);
  constexpr CgLimits limits{0.1, 20};
  double share = 1;
  for (int sweep = 0; sweep < sweeps; ++sweep, share *= fading) {
    for (const Side side : {messages, kernels}) {
      cost();
      const double ridge = share * typical();
      Matrix<T> own = X_;
      const View<T> other =
          side == kernels ? channel_.shape.right(own.view()) : channel_.shape.left(own.view());
      cpu_backend<T>()->scale_columns(other, std::vector<T>(own.cols()));
      Vector push = back(residual_, side);
      update(push, -ridge, reals_of(own));
      X_ = moved(X_, solve(std::move(push), side, ridge, limits), channel_.shape);
    }
  }
}

template class ChannelSquares<double>;
template class ChannelSquares<std::complex<double>>;

}  // namespace eigenscape::detail
