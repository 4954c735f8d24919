#include "solvers/riemannian.hpp"

#include "solvers/conjugate_gradients.hpp"
#include "solvers/gradient_descent.hpp"
#include "solvers/orthonormalise.hpp"
#include "solvers/trust_regions.hpp"

namespace eigenscape::detail {
namespace {

/// Too few columns are made up at random. Of too many, Rayleigh–Ritz keeps the best k, which is an
/// exact search along every escape direction at once.
template <class T>
Tall<T> first_point(Problem<T>& problem, ConstBlock<T> start, ConstBlock<T> escapes) {
  const Space<T>& space = problem.space();
  const Index count = std::clamp(start.cols + escapes.cols, problem.k, space.size);
  Tall<T> V = space.allocate(count);
  const Block<T> given = V.columns(0, start.cols);
  const Block<T> added = V.columns(start.cols, count - start.cols);
  if (given.cols > 0) {
    problem.backend().copy(given, start);
  }
  if (added.cols > 0) {
    if (escapes.cols > 0) {
      problem.backend().copy(added, escapes.columns(0, added.cols));
    } else {
      space.fill_random(added, problem.random);
    }
    orthonormalise<T>(space, given, added, epsilon<T>, problem.random);
  }
  return count > problem.k ? rayleigh_ritz<T>(problem, V, space.allocate(count), problem.k).vectors
                           : V;
}

template <class T>
void extend_by_pairs(Path<T>& path, const Problem<T>& problem, const RitzPairs<T>& pairs) {
  const std::vector<double> weights = standard_weights(problem.k);
  double cost = 0;
  double gradient_norm = 0;
  for (Index s = 0; s < problem.k; ++s) {
    cost -= weights[s] * pairs.values[s] / 2;
    gradient_norm = std::hypot(gradient_norm, weights[s] * pairs.residuals[s]);
  }
  extend<T>(path, problem, pairs.vectors, cost, gradient_norm);
}

}  // namespace

std::string_view riemannian_name(Method method) {
  switch (method) {
    case Method::gradient:
      return "gradient";
    case Method::riemannian_cg:
      return "riemannian_cg";
    case Method::trust_region:
      return "trust_region";
    default:
      return "";
  }
}

template <Scalar T>
RitzPairs<T> riemannian(Problem<T>& problem, RiemannianRound<T> round, Path<T>& path) {
  if (round.escapes.cols > 0) {
    path.escapes.push_back(std::ssize(path.costs));
  }
  Descent<T> descent(problem, first_point<T>(problem, round.start, round.escapes), round.margin,
                     path);
  round.start = round.escapes = {};
  if (round.method == Method::gradient) {
    gradient_descent(descent);
  } else if (round.method == Method::riemannian_cg) {
    conjugate_gradients(descent);
  } else {
    trust_regions(descent);
  }
  RitzPairs<T> pairs = rayleigh_ritz<T>(problem, descent.here.X, descent.here.R, problem.k);
  if (descent.g.manifold().distance(descent.here.X, pairs.vectors) > 100 * epsilon<T>) {
    // Rayleigh–Ritz is the best rotation within the span, so it leaves any misordered saddle.
    if (descent.is_misordered() && descent.shortfall() <= 1) {
      path.escapes.push_back(std::ssize(path.costs));
    }
    extend_by_pairs(path, problem, pairs);
  }
  return pairs;
}

#define INSTANTIATE(T) template RitzPairs<T> riemannian(Problem<T>&, RiemannianRound<T>, Path<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
