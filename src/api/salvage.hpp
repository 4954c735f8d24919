#pragma once

#include "api/route.hpp"

namespace eigenscape::detail {

/// Its best vectors as the x of Ax = λMx, or none if their factors are gone.
template <Scalar T>
Tall<T> best_of(const Route<T>& route) {
  if (!route.are_best_split) {
    return route.pencil.from_working(route.best_vectors);
  }
  const auto transform = route.best_transform.lock();
  return transform ? transform->from_working(route.best_vectors) : Tall<T>{};
}

/// What a route has to show when a limit cuts it off from its inverse: the Ritz pairs of its best
/// vectors, filled up at random, in the user's terms.
template <Scalar T>
Solution<T> salvage(const Route<T>& route) {
  const Pencil<T>& pencil = route.pencil;
  const Request<T>& request = route.request;
  const Space<T>& space = pencil.plain_space();
  const Index k = request.k;
  const Tall<T> best = route.best_vectors.cols > 0 ? best_of(route)
                       : is_given(request.start)   ? space.upload(request.start)
                                                   : Tall<T>{};
  const Tall<T> X = space.allocate(k);
  const Index known = std::min(best.cols, k);
  RandomColumns random = pencil.random();
  space.backend->copy(X.columns(0, known), best.columns(0, known));
  space.fill_random(X.columns(known, k - known), random);
  const std::vector<double> values = pencil.rayleigh_ritz(X);
  const std::vector<double> residuals = space.norms(pencil.residuals(X, values));

  Solution<T> solution{
      .findings = {.which = request.near || pencil.is_negated() ? Which::smallest : request.which,
                   .centre = request.near,
                   .is_untested = request.starts_from_answer()},
      .method = request.near || route.inverted ? "shift_invert" : "lanczos"};
  std::vector<Index> order(k);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](Index i) {
    return request.near ? -std::abs(values[i] - route.shift()) : solution.findings.rank(values[i]);
  });
  for (const Index i : order) {
    solution.findings.pairs.push_back({values[i], residuals[i]});
  }
  solution.vectors = space.gather(X, order);
  return in_users_units(pencil, std::move(solution));
}

}  // namespace eigenscape::detail
