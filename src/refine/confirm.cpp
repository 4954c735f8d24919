#include "refine/confirm.hpp"

#include "backend/host.hpp"

namespace eigenscape::detail {

template <Scalar T>
double relative_distance(const Matrix<T>& X, const Matrix<T>& Y, Stacking stacking) {
  const auto backend = cpu_backend<T>();
  const auto inner = [&](MatrixRef<T> A, MatrixRef<T> B) {
    return frobenius_inner(backend->inner(stacking.right(A), stacking.right(B)),
                           backend->inner(stacking.left(A), stacking.left(B)));
  };
  return std::sqrt(std::max(0.0, 1 + (inner(Y, Y) - 2 * inner(X, Y)) / inner(X, X)));
}

template <Scalar T>
Matrix<T> kicked(const Matrix<T>& X, double cosine, RandomColumns& random) {
  const Space<T> space = cpu_space<T>(X.rows());
  Matrix<T> Y(X.rows(), X.cols());
  space.fill_random(Y.view(), random);
  std::vector<double> gains = space.norms(X);
  const std::vector<double> noise = space.norms(Y);
  for (Index j = 0; j < X.cols(); ++j) {
    gains[j] *= std::sqrt(1 - cosine * cosine) / noise[j];
  }
  space.backend->add_scaled(Y.view(), X, std::vector<double>(X.cols(), cosine), gains);
  return Y;
}

template <Scalar T>
Refinement descend_and_confirm(Matrix<T>& X, Stacking stacking, double oversampling,
                               const std::function<Refinement(Matrix<T>&)>& descend,
                               std::uint64_t seed) {
  constexpr int most_kicks = 8;
  const int needed = oversampling < ample_data ? 3 : 1;
  // Ample data leave no spurious minimum nearby, but heavy noise roughens the true one.
  const double widest = oversampling < ample_data ? 0.3 : 0.6;
  RandomColumns random{seed, Stream::refinement};
  Refinement best = descend(X);
  const auto is_in_doubt = [&] {
    return best.ending == Ending::stationary && best.misfit > exact_misfit<T>;
  };
  for (int kick = 0, returns = 0; is_in_doubt() && returns < needed; ++kick) {
    if (needed - returns > most_kicks - kick) {
      best.ending = Ending::ambiguous;
      break;
    }
    Matrix<T> Y = kicked(X, 0.5, random);
    Refinement other = descend(Y);
    best.iterations = other.iterations += best.iterations;
    if (other.ending == Ending::interrupted) {
      best.ending = other.ending;
      break;
    }
    const double distance = relative_distance(X, Y, stacking);
    const bool is_same = distance <= std::min(widest, 3 * best.misfit) + 1e-2;
    const bool is_lower = other.misfit < best.misfit;
    returns = is_same ? returns + 1 : is_lower ? 0 : returns;
    if (is_lower && !(is_same && other.ending == Ending::slow)) {
      best = std::move(other);
      X = std::move(Y);
    }
    best.spread = is_same ? distance : best.spread;
  }
  return best;
}

#define INSTANTIATE(T)                                                             \
  template double relative_distance(const Matrix<T>&, const Matrix<T>&, Stacking); \
  template Matrix<T> kicked(const Matrix<T>&, double, RandomColumns&);             \
  template Refinement descend_and_confirm(                                         \
      Matrix<T>&, Stacking, double, const std::function<Refinement(Matrix<T>&)>&, std::uint64_t);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
