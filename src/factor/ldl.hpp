// The factorisations of a Hermitian matrix.
#pragma once

#include <optional>

#include "factor/elimination.hpp"
#include "factor/factors.hpp"

namespace eigenscape::detail {

template <class W>
struct Ldl {
  std::shared_ptr<const Factors<W>> factors;  ///< Null if there is a `negative_row`.
  std::optional<Index> negative_row;          ///< One whose pivot is clearly negative.
  std::optional<Index> singular_row;          ///< The first whose pivot is lost in rounding.
  /// Every zero row has one. Where the elimination magnifies rounding, a null vector may keep a
  /// mass of that size instead, so there can be fewer than size minus rank.
  Index zero_pivots = 0;
  /// What was dropped from or added to an entry Aᵢⱼ, over √(AᵢᵢAⱼⱼ).
  double largest_change = 0;
};

/// Null unless the matrix is positive definite. A pivot that is lost in rounding is raised to that
/// level, so a singular matrix has factors too.
template <class W>
std::shared_ptr<const Factors<W>> definite_ldl(const Entries<W>& A, const Elimination& plan,
                                               const Poll& poll = {});

/// For a matrix that is to be semidefinite but for this relative rounding of its entries. A column
/// that is lost in it becomes zero: the root R has an exact zero column there, and solves give
/// zero.
template <class W>
Ldl<W> semidefinite_ldl(const Entries<W>& A, const Elimination& plan, double rounding,
                        const Poll& poll = {});

/// Stable for any Hermitian matrix. Its factors can only solve. Null if the matrix proves exactly
/// singular.
template <class W>
std::shared_ptr<const Factors<W>> pivoted_ldl(const Entries<W>& A, const Elimination& plan,
                                              const Poll& poll = {});

/// Of the factors, while they are made.
template <class W>
double bytes_to_factorise(const Elimination& plan) {
  return plan.fill().peak_entries * sizeof(W);
}

}  // namespace eigenscape::detail
