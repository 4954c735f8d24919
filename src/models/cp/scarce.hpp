// Starts for data with holes. Both throw an Interruption if the budget
// ends.
#pragma once

#include "models/cp/descent.hpp"

namespace eigenscape::detail {

/// All components at once, near any bases that are given. It suits those of like weights.
Vector thinned_start(CpCost& cost, const CpFactors& bases, bool is_nonnegative,
                     RandomColumns& random);

/// One component after another, each from the residual of those before, which would hide it.
Vector grown_start(CpCost& cost, RandomColumns& random);

}  // namespace eigenscape::detail
