#include "factor/ldl.hpp"

#include <mutex>

#include "factor/multifrontal.hpp"

namespace eigenscape::detail {
namespace {

/// A pivot within so many roundoffs of its diagonal is lost.
constexpr double lost_roundoffs = 100;

/// `raise` is the share by which the diagonal is raised.
template <class W>
Ldl<W> try_semidefinite(Multifrontal<W>& matrix, const std::vector<double>& sizes, double rounding,
                        double raise) {
  // A null vector's pivot holds the rounding and the raise of all its rows.
  const double lost_below = 16 * rounding + 1000 * epsilon<W> + 8 * raise;
  Ldl<W> outcome;
  std::mutex mutex;
  // Zero if the whole column is lost. Beside a small pivot d it may have entries up to √d, which
  // are not.
  const auto rule = [&](std::span<const std::int32_t> names, const W* column) {
    const double own = sizes[names[0]];
    const double pivot = std::real(column[0]) + raise * own;
    double size = std::abs(pivot) / own;
    if (size <= lost_below) {
      for (std::size_t i = 1; i < names.size() && size <= lost_below; ++i) {
        size = std::max(size, std::abs(column[i]) / std::sqrt(sizes[names[i]]) / std::sqrt(own));
      }
      const std::scoped_lock lock(mutex);
      outcome.singular_row = std::min<Index>(outcome.singular_row.value_or(names[0]), names[0]);
      if (size <= lost_below) {
        ++outcome.zero_pivots;
        outcome.largest_change = std::max(outcome.largest_change, size);
        return 0.0;
      }
    }
    return pivot > 0 ? pivot : throw Breakdown{names[0]};
  };
  try {
    outcome.factors = matrix.in_order(rule);
  } catch (const Breakdown& breakdown) {
    outcome.negative_row = matrix.row_of(breakdown.name);
  }
  if (outcome.singular_row) {
    outcome.singular_row = matrix.row_of(*outcome.singular_row);
  }
  outcome.largest_change += raise;
  return outcome;
}

}  // namespace

template <class W>
std::shared_ptr<const Factors<W>> definite_ldl(const Entries<W>& A, const Elimination& plan,
                                               const Poll& poll) {
  Multifrontal<W> matrix(A, plan, poll);
  const std::vector<double> sizes = matrix.diagonal_sizes();
  try {
    return matrix.in_order([&](std::span<const std::int32_t> names, const W* column) {
      const double rounding = epsilon<W> * sizes[names[0]];
      const double pivot = std::real(column[0]);
      return pivot >= -lost_roundoffs * rounding ? std::max(pivot, rounding) : throw Breakdown{};
    });
  } catch (const Breakdown&) {
    return nullptr;
  }
}

template <class W>
Ldl<W> semidefinite_ldl(const Entries<W>& A, const Elimination& plan, double rounding,
                        const Poll& poll) {
  Multifrontal<W> matrix(A, plan, poll);
  const std::vector<double> sizes = matrix.diagonal_sizes();
  Ldl<W> outcome = try_semidefinite(matrix, sizes, rounding, 0);
  // Small pivots magnify rounding without bound, so a negative one proves nothing until the
  // diagonal is raised past the rounding of a whole row. Long rows need the larger raises.
  for (const double raise : {2, 16, 128}) {
    if (const std::optional<Index> failed_at = outcome.negative_row) {
      outcome = try_semidefinite(matrix, sizes, rounding, raise * (rounding + 2 * epsilon<W>));
      outcome.singular_row = outcome.singular_row ? outcome.singular_row : failed_at;
    }
  }
  return outcome;
}

template <class W>
std::shared_ptr<const Factors<W>> pivoted_ldl(const Entries<W>& A, const Elimination& plan,
                                              const Poll& poll) {
  Multifrontal<W> matrix(A, plan, poll);
  return matrix.with_pivoting(matrix.balancing_scales());
}

#define INSTANTIATE(W)                                                                           \
  template std::shared_ptr<const Factors<W>> definite_ldl(const Entries<W>&, const Elimination&, \
                                                          const Poll&);                          \
  template Ldl<W> semidefinite_ldl(const Entries<W>&, const Elimination&, double, const Poll&);  \
  template std::shared_ptr<const Factors<W>> pivoted_ldl(const Entries<W>&, const Elimination&,  \
                                                         const Poll&);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace eigenscape::detail
