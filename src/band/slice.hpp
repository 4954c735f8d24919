// The eigenpairs between two borders.
#pragma once

#include "api/request.hpp"
#include "band/pairs.hpp"
#include "transforms/counter.hpp"

namespace eigenscape::detail {

template <Scalar T>
struct Slice {
  /// They may lie further out than those that were asked for.
  Border left;
  Border right;
  std::vector<Mode> modes = {};  ///< Ascending: one for each value between the borders.
  Tall<T> vectors = {};
  /// All values stand clear of the borders, so they are those that were counted.
  bool is_proven = false;
  bool was_too_slow = false;
  /// If positive, the values within this distance of zero have lost digits to the shift.
  double blurred_within = 0;
};

/// The values between two borders are those nearest to their middle, or else the smallest of all.
/// The run gives up after `most_passes`. @throws Interruption if the budget ends.
template <Scalar T>
Slice<T> solve_slice(Pencil<T>& pencil, Request<T> request, Counter<T>& counter, Border left,
                     Border right, std::optional<Index> most_passes);

}  // namespace eigenscape::detail
