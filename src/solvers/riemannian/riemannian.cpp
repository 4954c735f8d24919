#include "solvers/riemannian/riemannian.hpp"

#include "solvers/orthonormalise.hpp"
#include "solvers/riemannian/conjugate_gradients.hpp"
#include "solvers/riemannian/gradient_descent.hpp"
#include "solvers/riemannian/trust_regions.hpp"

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

template <class T>
using Minimiser = void (*)(Descent<T>&);

template <class T>
class Riemannian final : public Solver<T> {
 public:
  Riemannian(Problem<T>& problem, Method method)
      : Solver<T>(problem, {riemannian_name(method), problem.k}),
        minimise_(method == Method::gradient        ? gradient_descent<T>
                  : method == Method::riemannian_cg ? conjugate_gradients<T>
                                                    : trust_regions<T>) {}

  /// The path starts at the user's own point, so no Rayleigh–Ritz step comes first.
  RitzPairs<T> begin(ConstBlock<T> start, double margin) override {
    this->learn_extent();
    return descend(
        start.cols > 0 ? orthonormal_copy<T>(problem_.space(), start, problem_.random) : Tall<T>{},
        {}, margin);
  }

  RitzPairs<T> round(Round<T> round) override {
    if (round.seeds.cols > 0) {
      note_escape();
    }
    return descend(round.earlier.vectors, std::move(round.seeds), round.margin);
  }

  std::optional<Path<T>> take_path() override { return std::move(path_); }

 private:
  using Solver<T>::problem_;

  void note_escape() { path_.escapes.push_back(std::ssize(path_.costs)); }

  RitzPairs<T> descend(Tall<T> start, Tall<T> escapes, double margin) {
    Descent<T> descent(problem_, first_point<T>(problem_, start, escapes), margin, path_);
    start = escapes = {};
    minimise_(descent);
    RitzPairs<T> pairs = rayleigh_ritz<T>(problem_, descent.here.X, descent.here.R, problem_.k);
    if (descent.g.manifold().distance(descent.here.X, pairs.vectors) > rounding_floor<T>) {
      // Rayleigh–Ritz is the best rotation within the span, so it leaves any misordered saddle.
      if (descent.is_misordered() && descent.shortfall() <= 1) {
        note_escape();
      }
      extend_by_pairs(path_, problem_, pairs);
    }
    return pairs;
  }

  Minimiser<T> minimise_;
  Path<T> path_;
};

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
SolverPointer<T> riemannian(Problem<T>& problem, Method method) {
  return std::make_unique<Riemannian<T>>(problem, method);
}

#define INSTANTIATE(T) template SolverPointer<T> riemannian(Problem<T>&, Method);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
