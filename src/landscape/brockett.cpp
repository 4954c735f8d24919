// The public face of the geometry.
#include "geometry/brockett.hpp"

#include "backend/host.hpp"
#include "core/text.hpp"
#include "landscape/input.hpp"
#include "landscape/session.hpp"

namespace eigenscape::landscape {
namespace {

using namespace detail;

/// The cost of a user's matrix at a user's point.
template <class T>
struct Evaluation {
  Evaluation(const Operator<T>& matrix, MatrixRef<T> X, std::span<const double> weights)
      : M(session.admit(matrix)),
        g(*M.map, checked_weights(weights, X.cols)),
        point(g.at(checked_point(g.manifold(), X))) {}

  [[nodiscard]] Matrix<T> in_users_units(Block<T> U) const {
    M.map->backend().scale_columns(U, std::vector<Wide<T>>(U.cols, M.unit));
    return g.manifold().space().download(U);
  }

  Session session{{}};
  Subject<T> M;
  Brockett<T> g;
  Point<T> point;
};

/// Calls measure(manifold, X, V) with both points checked.
template <class T, class Measure>
auto between(MatrixRef<T> X, MatrixRef<T> V, Measure measure) {
  const Stiefel<T> manifold(cpu_space<T>(X.rows));
  const Tall<T> first = checked_point(manifold, X);
  check_same_shape(X.rows, X.cols, V.rows, V.cols, "V");
  return std::invoke(measure, manifold, first, checked_point(manifold, V, "V"));
}

}  // namespace

template <Scalar T>
double cost(const Operator<T>& M, std::type_identity_t<MatrixRef<T>> X,
            std::span<const double> weights) {
  const Evaluation<T> at(M, X, weights);
  return at.point.cost * at.M.unit + 0.0;
}

template <Scalar T>
Matrix<T> gradient(const Operator<T>& M, std::type_identity_t<MatrixRef<T>> X,
                   std::span<const double> weights) {
  const Evaluation<T> at(M, X, weights);
  const Tall<T> G = at.g.allocate();
  at.g.gradient(at.point, G);
  return at.in_users_units(G);
}

template <Scalar T>
Matrix<T> hessian(const Operator<T>& M, std::type_identity_t<MatrixRef<T>> X,
                  std::type_identity_t<MatrixRef<T>> U, std::span<const double> weights) {
  const Evaluation<T> at(M, X, weights);
  const Tall<T> H = at.g.allocate();
  at.g.hessian(at.point, tangent_part<T>(at.g.manifold(), at.point.X, U, "U"), H);
  return at.in_users_units(H);
}

template <Scalar T>
Matrix<T> project(std::type_identity_t<MatrixRef<T>> X, std::type_identity_t<MatrixRef<T>> Z) {
  const Stiefel<T> manifold(cpu_space<T>(X.rows));
  return manifold.space().download(tangent_part<T>(manifold, checked_point(manifold, X), Z, "Z"));
}

template <Scalar T>
Matrix<T> retract(std::type_identity_t<MatrixRef<T>> X, std::type_identity_t<MatrixRef<T>> U,
                  Retraction method) {
  const Stiefel<T> manifold(cpu_space<T>(X.rows));
  const Tall<T> point = checked_point(manifold, X);
  const Tall<T> step = tangent_part<T>(manifold, point, U, "U");
  const double longest = 0.1 / std::sqrt(epsilon<T>);
  if (!(manifold.norm(step) <= longest)) {
    refuse("the step U is so long that rounding would hide X. Keep its norm below ",
           digits(longest, 2), ".");
  }
  manifold.combine(1, step, 1, point);
  manifold.retract(point, method);
  return manifold.space().download(point);
}

template <Scalar T>
double distance(std::type_identity_t<MatrixRef<T>> X, std::type_identity_t<MatrixRef<T>> V) {
  return between<T>(X, V, &Stiefel<T>::distance);
}

template <Scalar T>
std::vector<double> sines(std::type_identity_t<MatrixRef<T>> X,
                          std::type_identity_t<MatrixRef<T>> V) {
  return between<T>(X, V, &Stiefel<T>::sines);
}

#define INSTANTIATE(T)                                                                       \
  template double cost<T>(const Operator<T>&, MatrixRef<T>, std::span<const double>);        \
  template Matrix<T> gradient<T>(const Operator<T>&, MatrixRef<T>, std::span<const double>); \
  template Matrix<T> hessian<T>(const Operator<T>&, MatrixRef<T>, MatrixRef<T>,              \
                                std::span<const double>);                                    \
  template Matrix<T> project<T>(MatrixRef<T>, MatrixRef<T>);                                 \
  template Matrix<T> retract<T>(MatrixRef<T>, MatrixRef<T>, Retraction);                     \
  template double distance<T>(MatrixRef<T>, MatrixRef<T>);                                   \
  template std::vector<double> sines<T>(MatrixRef<T>, MatrixRef<T>);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::landscape
