// Whether a fit's residual holds a further component, or only noise.
#pragma once

#include "estimate/tangent.hpp"

namespace eigenscape::detail {

struct Leftover {
  Index count = 0;   ///< Of the components that stand out.
  Vector direction;  ///< Of the strongest, standing out or not. Empty if the budget has ended.
};

/// Compares the leading values of the residual's matrix, up to `most`, with those under random
/// signs, which keep the sizes and the pattern but no structure.
Leftover find_leftover(const Tangent& tangent, Index most, std::uint64_t seed, Budget& budget);

/// Whether steps take more out of the residual than they would of noise, at a fit that is the best
/// of a narrower model with `used` unknowns.
bool has_room_to_move(const Tangent& tangent, double used, Budget& budget);

/// Whether `added` further unknowns have lowered a misfit by far more than they would that of
/// noise, with `spare` measurements beyond the unknowns before. That settles cases too small for
/// the test.
bool is_gain_beyond_noise(double before, double after, double spare, double added);

}  // namespace eigenscape::detail
