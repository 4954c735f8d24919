#pragma once

#include "api/stages.hpp"
#include "core/text.hpp"

namespace eigenscape::detail {

/// Refuses a preconditioner that clearly draws vectors to the other end of the spectrum.
template <Scalar T>
void check_preconditioner(const Measured<T>& A, const LinearMap<T>& preconditioner, Which which,
                          std::uint64_t seed, Budget& budget) {
  const Space<T>& space = A.map->domain();
  const auto quotient = [&](ConstBlock<T> x) {
    budget.count_pass(1);
    return space.column_inner(x, A.map->apply_to(x))[0] / space.column_inner(x, x)[0];
  };
  RandomColumns random{seed, Stream::input_check};
  const Tall<T> x = space.allocate(1);
  space.fill_random(x, random);
  const double middle = quotient(x);
  const double drawn = quotient(orthonormal_images<T>(preconditioner, x, random));
  const bool wants_largest = which == Which::largest;
  if (wants_largest == (drawn > middle) || space.size < 100) {
    return;
  }
  const Extent extent = survey(A, seed, budget, false);
  const double other_end = wants_largest ? extent.lowest : extent.highest;
  if (std::abs(drawn - middle) > 0.9 * std::abs(other_end - middle) + 1e-3 * std::abs(middle)) {
    refuse("the preconditioner favours the ", wants_largest ? "smallest" : "largest",
           " values, but which asks for the ", wants_largest ? "largest" : "smallest",
           ". Change which, or leave the preconditioner out.");
  }
}

}  // namespace eigenscape::detail
