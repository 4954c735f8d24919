// SciPy's `lobpcg`: constraints, and an absolute tolerance.
#include "api/find.hpp"
#include "operators/function_map.hpp"

namespace eigenscape {
namespace detail {
namespace {

/// A run that misses the absolute tolerance is repeated, aiming at this share of it.
constexpr double aimed_share = 0.25;
/// Under a mass or a shift, the relative tolerance tells only roughly what the residual will be.
constexpr int most_tightenings = 3;

/// The solvers can only set eigenvectors aside. So unless the constraints span some, A is projected
/// off them, which makes them null vectors. That hides its entries, and so rules out factors.
template <class T>
Operator<T> with_invariant_constraints(const Operator<T>& A,
                                       const scipy::EigshOptions<T>& options) {
  const MapPointer<T>& map = A.map();
  const Space<T>& space = map->domain();
  check_vectors(options.excluded, space, "Y");
  Space<T> weighted = space;
  if (options.mass) {
    weighted.mass = [B = options.mass->map()](ConstBlock<T> X, Block<T> Y) { B->apply(X, Y); };
  }
  RandomColumns random{options.seed, Stream::input_check};
  const Tall<T> Q = space.copy_of(space.upload(options.excluded));
  if (const auto dependent = make_orthonormal<T>(weighted, Q, random)) {
    refuse("column ", *dependent, " of Y (from 0) depends on those before it. Leave it out.");
  }
  const Tall<T> BQ = options.mass ? options.mass->map()->apply_to(Q) : Q;
  const auto project = [space, Q, BQ](Block<T> images) {
    space.backend->subtract_product(images, BQ, space.inner(Q, images));
  };

  const Tall<T> stray = map->apply_to(Q);
  project(stray);
  const Tall<T> x = space.allocate(1);
  space.fill_random(x, random);
  const double norm = space.norms(map->apply_to(x))[0] / space.norms(x)[0];
  if (std::ranges::max(space.norms(stray)) <=
      rounding_floor<T> * norm * std::ranges::max(space.norms(Q))) {
    return A;
  }
  return Operator<T>(function_map<T>(space, map->hints(), [=](ConstBlock<T> X, Block<T> Y) {
    const Tall<T> rest = space.copy_of(X);
    space.backend->subtract_product(rest, Q, space.inner(BQ, rest));
    map->apply(rest, Y);
    project(Y);
  }));
}

}  // namespace
}  // namespace detail

template <Scalar T>
Eigenpairs<T> scipy::lobpcg(const Operator<T>& A, Index k, double residual,
                            EigshOptions<T> options) {
  using namespace detail;
  check_request(A, Request<T>{options, k});
  if (const Index left = A.rows() - options.excluded.cols; k > left) {
    refuse("X has ", k, " columns, but Y leaves only ", left, " dimensions. Pass fewer.");
  }
  const Operator<T> B = is_given(options.excluded) ? with_invariant_constraints(A, options) : A;
  Eigenpairs<T> found = eigsh(B, k, options);
  for (int run = 0; run < most_tightenings && found.report.status == Status::converged; ++run) {
    const double worst = std::ranges::max(found.residuals);
    const double tol = tolerance_of<T>(options.tol);
    if (worst <= residual || tol < epsilon<T>) {
      break;
    }
    const double largest = std::max(std::abs(found.values.front()), std::abs(found.values.back()));
    options.tol = aimed_share * residual * std::min(tol / worst, 1 / largest);
    options.start = found.vectors;
    found = eigsh(B, k, options);
  }
  return found;
}

#define INSTANTIATE(T) \
  template Eigenpairs<T> scipy::lobpcg(const Operator<T>&, Index, double, scipy::EigshOptions<T>);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape
