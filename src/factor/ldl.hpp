#pragma once

#include <optional>

#include "factor/factors.hpp"

namespace eigenscape::detail {

struct LdlOptions {
  bool must_be_definite = false;  ///< Gives up at the first pivot that is clearly negative.
  Poll poll = {};
  /// If positive, the matrix is to be semidefinite but for this relative rounding of its entries.
  /// A column that is lost in it becomes zero: the root R has an exact zero column there, and
  /// solves give zero. An indefinite matrix gets a `negative_row` and no factors.
  double semidefinite_within = 0;
};

template <class W>
struct Ldl {
  std::shared_ptr<const Factors<W>> factors;  ///< Null if it gave up.
  std::optional<Index> negative_row;          ///< The first whose pivot is clearly negative.
  std::optional<Index> singular_row;          ///< The first whose pivot is lost in rounding.
  /// With `semidefinite_within`. Every zero row has one. Where the elimination magnifies rounding,
  /// a null vector may keep a mass of that size instead, so there can be fewer than size minus
  /// rank.
  Index zero_pivots = 0;
  /// With `semidefinite_within`: what was dropped from or added to an entry Aᵢⱼ, over √(AᵢᵢAⱼⱼ).
  double largest_change = 0;
};

/// LDLᴴ by dense panels, without pivoting: stable only for a definite matrix. A pivot that is lost
/// in rounding is raised to that level, so a singular matrix has factors too.
template <class W>
Ldl<W> factorise(const Entries<W>& A, const Elimination& plan, const LdlOptions& options);

/// Of the factors, while they are made.
template <class W>
double bytes_to_factorise(const Elimination& plan) {
  return 1.5 * plan.entries() * sizeof(W);
}

}  // namespace eigenscape::detail
