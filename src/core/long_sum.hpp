// Sums whose error does not grow with the number of terms.
#pragma once

#include "eigenscape/scalar.hpp"

namespace eigenscape::detail {

/// The most terms that are added one after another before their sum is carried over to a total.
/// Equal terms all round the same way, so n of them can lose nε/6, and nε/2 after a large one:
/// here 64ε, of the 100ε that the solvers allow a product.
inline constexpr Index longest_run = 128;

/// high += term, and low += what that addition lost (Kahan 1965).
template <class N>
constexpr void add_compensated(N& high, N& low, N term) {
  const N sum = high + term;
  low += term - (sum - high);
  high = sum;
}

template <class N>
class LongSum {
 public:
  constexpr void operator+=(N term) {
    const N carried = term + low_;
    low_ = N{};
    add_compensated(high_, low_, carried);
  }

  [[nodiscard]] constexpr N value() const { return high_ + low_; }

 private:
  N high_{};
  N low_{};
};

}  // namespace eigenscape::detail
