#include "estimate/climb.hpp"

#include <algorithm>

#include "core/small.hpp"
#include "estimate/leftover.hpp"

namespace eigenscape::detail {
namespace {

/// Scarce data hide a component from the test, so this many further ranks may seek an exact fit.
constexpr Index ranks_ahead = 2;

/// X with a further column, whose share of the matrix is about that of the misfit.
template <class T>
Matrix<T> grown(const Matrix<T>& X, const Vector& direction, double misfit) {
  Matrix<T> Y(X.rows(), X.cols() + 1);
  set_submatrix(Y, 0, 0, X);
  const double length = std::sqrt(misfit * frobenius_inner(X, X) / 2);
  std::ranges::transform(direction, reinterpret_cast<Real<T>*>(&Y(0, X.cols())),
                         [&](double entry) { return static_cast<Real<T>>(length * entry); });
  return Y;
}

}  // namespace

template <Scalar T, Scalar Datum>
void climb(Matrix<T>& X, const FactorModel<T, Datum>& model, Index most, std::uint64_t seed,
           Budget& budget) {
  const auto leftover = [&](const Matrix<T>& point) {
    return find_leftover(*model.tangent(point), 1, seed, budget);
  };
  Refinement fit = model.descend(X);
  Matrix<T> Y = X;
  Refinement ahead = fit;
  while (!ahead.is_final<T>() && Y.cols() < most) {
    const Leftover left = leftover(Y);
    const bool stands_out = left.count > 0 && Y.cols() == X.cols();
    const Index reach = model.is_scarce(Y.cols() + 1) ? ranks_ahead : 1;
    if (left.direction.empty() || (!stands_out && Y.cols() >= X.cols() + reach)) {
      break;
    }
    Y = grown(Y, left.direction, ahead.misfit);
    ahead = model.settle(Y);
    const double used = model.unknowns(X.cols());
    if (stands_out || ahead.is_exact<T>() ||
        is_gain_beyond_noise(fit.misfit, ahead.misfit, model.numbers - used,
                             model.unknowns(Y.cols()) - used)) {
      X = Y;
      fit = ahead;
    }
  }
  // A spurious minimum leaves structure too, and the column that has led out of it is now idle.
  while (X.cols() > 1 && !budget.has_ended()) {
    Y = submatrix(orthogonalised(X, model.stacking), 0, 0, X.rows(), X.cols() - 1);
    const double weakest = relative_distance(X, Y, model.stacking);
    if (weakest > std::max(fit.misfit, std::sqrt(exact_misfit<T>))) {
      return;
    }
    const Refinement lower = model.settle(Y);
    if (!lower.is_exact<T>() && (fit.is_exact<T>() || leftover(Y).count > 0)) {
      return;
    }
    X = Y;
    fit = lower;
  }
}

#define INSTANTIATE(T, Datum) \
  template void climb(Matrix<T>&, const FactorModel<T, Datum>&, Index, std::uint64_t, Budget&);
EIGENSCAPE_FOR_EACH_MODEL(INSTANTIATE)

}  // namespace eigenscape::detail
