#include "solvers/ritz_pairs.hpp"

namespace eigenscape::detail {

template <Scalar T>
void apply_in_groups(const Problem<T>& problem, ConstBlock<T> X, Block<T> Y) {
  // An operator that costs far more than its blocks is best read once for many columns.
  const Hints hints = problem.A.hints();
  const bool dear = hints.width > 1 &&
                    (hints.order == Order::column_major || !problem.backend().place().is_host());
  const Index group = dear ? widest_group : hints.width;
  for (Index j = 0; j < X.cols; j += group) {
    const Index width = std::min(group, X.cols - j);
    problem.A.apply(X.columns(j, width), Y.columns(j, width));
  }
}

template <Scalar T>
RitzPairs<T> rayleigh_ritz(Problem<T>& problem, ConstBlock<T> V, Block<T> scratch, Index keep) {
  apply_in_groups(problem, V, scratch);
  return rayleigh_ritz_with(problem, V, scratch, keep);
}

template <Scalar T>
RitzPairs<T> rayleigh_ritz_with(Problem<T>& problem, ConstBlock<T> V, Block<T> AV, Index keep) {
  const auto projected =
      problem.space().eigensystem_of(hermitian_part(problem.space().inner(V, AV)));
  problem.observe(projected.values);
  std::vector<Index> chosen = problem.most_wanted_first(projected.values);
  chosen.resize(std::min(keep, V.cols));

  RitzPairs<T> pairs;
  for (const Index i : chosen) {
    pairs.values.push_back(projected.values[i]);
  }
  const Small<T> rotation = select_columns(projected.vectors, chosen);
  const Block<T> products = AV.columns(0, pairs.count());
  pairs.vectors = problem.space().allocate(pairs.count());
  problem.backend().assign_product(pairs.vectors, V, rotation);
  problem.backend().assign_product(products, AV, rotation);
  refine_small_values<T>(problem, pairs, products);
  measure_residuals(problem, pairs, products);
  return pairs;
}

template <Scalar T>
void refine_small_values(const Problem<T>& problem, RitzPairs<T>& pairs, ConstBlock<T> products) {
  // Larger values lose at most a digit, which is what a quotient's own sums may cost.
  constexpr double harmless_ratio = 16;
  const auto is_small = [&](double value) {
    return harmless_ratio * std::abs(value) < problem.accuracy().norm();
  };
  if (std::ranges::none_of(pairs.values, is_small)) {
    return;
  }
  const std::vector<double> quotients = problem.space().column_inner(pairs.vectors, products);
  const std::vector<double> squares = problem.space().column_inner(pairs.vectors, pairs.vectors);
  for (Index i = 0; i < pairs.count(); ++i) {
    pairs.values[i] = is_small(pairs.values[i]) ? quotients[i] / squares[i] : pairs.values[i];
  }
  // Only rounding can have put them out of order.
  for (Index i = 1; i < pairs.count(); ++i) {
    const double before = problem.rank(pairs.values[i - 1]);
    if (problem.rank(pairs.values[i]) > before) {
      pairs.values[i] = problem.both_ends ? std::copysign(before, pairs.values[i]) : before;
    }
  }
}

template <Scalar T>
void measure_residuals(const Problem<T>& problem, RitzPairs<T>& pairs, Block<T> products) {
  // The sign of a residual does not matter.
  problem.backend().add_scaled(products, pairs.vectors, pairs.values,
                               std::vector<double>(pairs.count(), -1));
  pairs.residuals = problem.space().norms(products);
  const Block<T> wanted = products.columns(0, std::min(problem.k, pairs.count()));
  const double largest =
      problem.space().eigensystem_of(problem.space().inner(wanted, wanted)).values.back();
  pairs.block_residual = std::sqrt(std::max(largest, 0.0));
}

#define INSTANTIATE(T)                                                                      \
  template void apply_in_groups<T>(const Problem<T>&, ConstBlock<T>, Block<T>);             \
  template RitzPairs<T> rayleigh_ritz<T>(Problem<T>&, ConstBlock<T>, Block<T>, Index);      \
  template RitzPairs<T> rayleigh_ritz_with<T>(Problem<T>&, ConstBlock<T>, Block<T>, Index); \
  template void refine_small_values<T>(const Problem<T>&, RitzPairs<T>&, ConstBlock<T>);    \
  template void measure_residuals<T>(const Problem<T>&, RitzPairs<T>&, Block<T>);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
