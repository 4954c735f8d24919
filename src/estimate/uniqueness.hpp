// Whether an exact fit is the only one. The Jacobian shows if it can move; the stress matrices show
// if there is another, far away (Connelly 2005; Gortler, Healy and Thurston 2010).
#pragma once

#include "eigenscape/fit.hpp"
#include "estimate/tangent.hpp"

namespace eigenscape::detail {

struct Rigidity {
  enum Verdict { unique, flexible, ambiguous, untested };

  Verdict verdict = untested;  ///< Only if the budget has ended.
  Vector witness = {};         ///< If flexible, a step that costs nothing. If ambiguous, a stress.
};

Rigidity test_uniqueness(const Tangent& tangent, const FitOptions& options, Budget& budget);

/// Whether the measurements resist every step nearly alike. Those that overlap only locally, as the
/// frames of a spectrogram do, allow slow twists, and in those lie spurious minima.
bool is_stiff(const Tangent& tangent, const FitOptions& options, Budget& budget);

}  // namespace eigenscape::detail
