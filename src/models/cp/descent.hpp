// The local methods for CP. Each keeps its best point in x, also if the budget ends.
#pragma once

#include "models/cp/cost.hpp"
#include "refine/marquardt.hpp"

namespace eigenscape::detail {

/// It holds the degenerate fits of real data, at about 1% more misfit.
inline constexpr double taming_ridge = 1e-3;

struct CpGoal {
  double ridge = 0;  ///< As the user gives it.
  bool is_nonnegative = false;
  /// It gives up once the components' squares exceed the model's by this ratio. Few descents
  /// through a swamp come back from more.
  double diverging = 100;
};

/// The misfit that it returns includes the ridge's penalty. Without a ridge it gives up, as slow,
/// once the components diverge.
Refinement descend_on_factors(CpCost& cost, Vector& x, const CpGoal& goal,
                              const MarquardtLimits& limits);

/// One sweep of alternating least squares, under a ridge that is relative to the normal equations'
/// diagonal. So it shrinks all components alike, and kills none.
/// @throws Interruption if the budget ends.
void alternate_factors(CpCost& cost, Vector& x, double ridge, bool is_nonnegative);

/// Whether components cancel, or outgrow the data in the holes, as they do if no best fit exists.
bool is_degenerate(const CpCost& cost, const Vector& x);

}  // namespace eigenscape::detail
