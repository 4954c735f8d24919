#include "factor/inertia.hpp"

#include "factor/multifrontal.hpp"

namespace eigenscape::detail {
namespace {

/// The move must be this many times the error that one random system shows. That includes the
/// rounding of the solve, and is the worst of all rows.
constexpr double move_over_error = 2;
/// A further try goes this far past what the last has needed.
constexpr double headroom = 3;
constexpr double greatest_share = 1e-4;

/// The largest error of a row, over its size. `moves` were added to the diagonal.
template <class W>
double row_error(const Entries<W>& A, const Factors<W>& factors, const std::vector<double>& moves,
                 const std::vector<double>& sizes, Poller& poller) {
  const std::vector<double>& scales = factors.scales();
  const RandomColumn draws({0, Stream::input_check}, 0);
  Matrix<W> x(A.size, 1);
  Matrix<W> b(A.size, 1);
  const auto add_product = [&](double sign) {
    A.for_each(poller, [&](Index i, Index j, W value) { b(i, 0) += sign * value * x(j, 0); });
    for (Index i = 0; i < A.size; ++i) {
      b(i, 0) += sign * moves[i] * x(i, 0);
    }
  };
  for (Index i = 0; i < A.size; ++i) {
    x(i, 0) = scales[i] * draws.at<W>(i);
  }
  // The right-hand side has a modest solution. A random one's may be huge, and hide any error.
  add_product(1);
  factors.template apply<W>(Action::solve, b, x.view());
  add_product(-1);
  double error = 0;
  for (Index i = 0; i < A.size; ++i) {
    error =
        is_finite(b(i, 0)) ? std::max(error, std::abs(b(i, 0)) / scales[i] / sizes[i]) : infinity;
  }
  return error;
}

}  // namespace

template <class W>
std::optional<Inertia> inertia_of(const Entries<W>& A, const Elimination& plan, Zeros zeros,
                                  double least_share, const Poll& poll) {
  Poller poller(poll);
  Multifrontal<W> matrix(A, plan, poll);
  const std::vector<double> scales = matrix.balancing_scales();
  std::vector<double> sizes(A.size);
  A.for_each(poller, [&](Index i, Index j, W value) {
    sizes[i] += std::abs(value) * scales[j] / scales[i];
  });
  std::ranges::replace(sizes, 0, 1);  // An empty row stands alone, so any move serves.
  for (double share = least_share; share <= greatest_share;) {
    std::vector<double> moves = sizes;
    std::ranges::for_each(moves,
                          [&](double& move) { move *= zeros == Zeros::positive ? share : -share; });
    const auto factors = matrix.with_pivoting(scales, moves);
    const double needed =
        factors ? move_over_error * row_error(A, *factors, moves, sizes, poller) : infinity;
    if (needed <= share) {
      return Inertia{factors->negative_pivots(), share};
    }
    // An eigenvalue that the move has brought to zero spoils the sample, and not the factors.
    share = headroom * std::min(needed, headroom * headroom * headroom * share);
  }
  return std::nullopt;
}

#define INSTANTIATE(W)                                                                             \
  template std::optional<Inertia> inertia_of(const Entries<W>&, const Elimination&, Zeros, double, \
                                             const Poll&);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace eigenscape::detail
