#include "models/cp/scarce.hpp"

#include <numeric>

#include "tensors/unfolding.hpp"

namespace eigenscape::detail {
namespace {

/// The component whose loss the others can best make up for.
Index most_dispensable(const CpLayout& layout, const Vector& x) {
  constexpr double rounding = 1e-12;
  Matrix<double> G = hadamard(layout.grams(x));
  Vector squares;
  for (Index r = 0; r < G.rows(); ++r) {
    squares.push_back(G(r, r));
    G(r, r) *= 1 + rounding;
  }
  if (const auto root = cholesky(G)) {
    const Vector lengths = column_norms(conjugate_transpose(upper_inverse(*root)));
    std::ranges::transform(lengths, squares.begin(),
                           [](double length) { return 1 / (length * length); });
  }
  return std::ranges::min_element(squares) - squares.begin();
}

/// Alternates under a fading ridge, and in the last sweeps drops the components beyond the rank.
/// With some to spare, one that settles on a few entries, or shares a true one with another, does
/// no harm.
Vector thinned_out(const Seen& seen, std::vector<Matrix<double>> factors, Index rank,
                   bool is_nonnegative, Budget& budget) {
  // Far from the threshold of recovery, a third of the sweeps do as well.
  constexpr double ample_share = 0.02;
  constexpr double ample_for_a_slice = 50;
  const auto slices = static_cast<double>(std::reduce(seen.shape.begin(), seen.shape.end()));
  const bool is_ample = seen.share() > ample_share &&
                        seen.count > ample_for_a_slice * slices * static_cast<double>(rank + 2);
  const int haste = is_ample ? 3 : 1;
  const int first_sweeps = 42 / haste;
  const int sweeps_after_a_drop = 3 / haste;
  const int last_sweeps = 10 / haste;
  const double fading = std::pow(0.9, haste);
  constexpr double least_ridge = 1e-3;
  double ridge = 3;
  seen.clear_empty_slices(factors);
  for (int sweeps = first_sweeps;; sweeps = sweeps_after_a_drop) {
    CpCost cost(seen, factors[0].cols(), budget);
    const bool is_last = cost.layout.rank == rank;
    Vector x = cost.layout.packed(factors);
    for (int sweep = 0; sweep < (is_last ? last_sweeps : sweeps); ++sweep) {
      alternate_factors(cost, x, std::max(ridge *= fading, least_ridge), is_nonnegative);
    }
    if (is_last) {
      return x;
    }
    Shape kept(cost.layout.rank);
    std::iota(kept.begin(), kept.end(), 0);
    std::erase(kept, most_dispensable(cost.layout, x));
    std::ranges::transform(cost.layout.unpacked(x), factors.begin(),
                           [&](const Matrix<double>& A) { return select_columns(A, kept); });
  }
}

Seen left_by(const CpCost& cost, const Vector& x) {
  Seen rest = cost.seen;
  for (Index at = 0; at < rest.list_size(); ++at) {
    for (Index r = 0; r < cost.layout.rank; ++r) {
      double product = 1;
      for (Index n = 0; n < rest.axes(); ++n) {
        product *= x[cost.layout.offset(rest.place(at), n) + r];
      }
      rest.values[at] -= product;
    }
  }
  rest.squares = dot(rest.values, rest.values);
  return rest;
}

}  // namespace

Vector thinned_start(CpCost& cost, const CpFactors& bases, bool is_nonnegative,
                     RandomColumns& random) {
  constexpr double beside_the_bases = 0.3;
  const Seen& seen = cost.seen;
  const Index rank = cost.layout.rank;
  const Index with_spares = rank + std::clamp<Index>(rank, 3, 5) + rank / 10;
  CpFactors factors = random_factors(seen.shape, with_spares, random);
  for (Index n = 0; n < seen.axes(); ++n) {
    Matrix<double>& A = factors[n];
    if (!bases.empty()) {
      A = combination(beside_the_bases, A, 1,
                      product(bases[n], random_factors({bases[n].cols()}, with_spares, random)[0]));
    }
    if (is_nonnegative) {
      std::for_each_n(A.data(), A.rows() * A.cols(), [](double& a) { a = std::abs(a); });
    }
    // Entries of mostly one sign show their mean long before two of them share a fibre.
    std::fill_n(A.data(), A.rows(), 1 / std::sqrt(A.rows()));
  }
  return thinned_out(seen, std::move(factors), rank, is_nonnegative, cost.budget);
}

Vector grown_start(CpCost& cost, RandomColumns& random) {
  constexpr MarquardtLimits roughly{1e-10, 1e-2, 15};
  constexpr Index vectors_searched = 2;
  // Of a large grid, a tenth is enough.
  constexpr double most_listed = 3e5;
  const bool is_large = cost.seen.grid && cost.seen.count > most_listed;
  const Seen seen = is_large ? cost.seen.split(random.seed).second : cost.seen.as_list();
  CpFactors factors = random_factors(seen.shape, 0, random);
  Seen rest = seen;
  for (Index rank = 1;; ++rank) {
    const double misfit = std::sqrt(rest.squares / seen.squares);
    CpFactors fresh = random_factors(seen.shape, 1, random);
    if (misfit > roughly.misfit) {
      update(rest.values, 1 / misfit, rest.values, 0);
      rest.squares = seen.squares;
      CpCost single(rest, 1, cost.budget);
      const CpFactors bases =
          rough_bases(rest, cp_ranks(seen.shape, vectors_searched), random.seed, cost.budget);
      fresh = single.layout.unpacked(thinned_start(single, bases, false, random));
    }
    for (Index n = 0; n < seen.axes(); ++n) {
      Matrix<double> wider(seen.shape[n], rank);
      set_submatrix(wider, 0, 0, factors[n]);
      set_submatrix(wider, 0, rank - 1, n == 0 ? scaled(misfit, fresh[n]) : fresh[n]);
      factors[n] = std::move(wider);
    }
    CpCost joint(seen, rank, cost.budget);
    Vector x = joint.layout.packed(factors);
    descend_on_factors(joint, x, {}, roughly);
    if (rank == cost.layout.rank) {
      return x;
    }
    factors = joint.layout.unpacked(x);
    rest = left_by(joint, x);
  }
}

}  // namespace eigenscape::detail
