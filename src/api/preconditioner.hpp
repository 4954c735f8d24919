#pragma once

#include "core/text.hpp"
#include "driver/methods.hpp"

namespace eigenscape::detail {

/// Refuses a preconditioner that clearly draws vectors to the other end of the spectrum.
template <Scalar T>
void check_preconditioner(const Measured<T>& A, const LinearMap<T>& preconditioner, Which which,
                          std::uint64_t seed, Budget& budget) {
  // It must draw a random vector nearly all the way there, and by more than a narrow spectrum's
  // noise.
  constexpr double most_of_the_way = 0.9;
  constexpr double least_move = 1e-3;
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
  if (wants_largest == (drawn > middle) || space.size < always_direct) {
    return;
  }
  const std::vector<double> sample = sample_spectrum(A, seed, budget);
  const double other_end = wants_largest ? sample.front() : sample.back();
  if (std::abs(drawn - middle) >
      most_of_the_way * std::abs(other_end - middle) + least_move * std::abs(middle)) {
    refuse("the preconditioner favours the ", wants_largest ? "smallest" : "largest",
           " values, but which asks for the ", wants_largest ? "largest" : "smallest",
           ". Change which, or leave the preconditioner out.");
  }
}

}  // namespace eigenscape::detail
