#pragma once

#include "tensors/multilinear.hpp"

namespace eigenscape::detail {

/// `fit_around_holes`, and with `certify` again from nearby. That leaves a saddle, and shows if the
/// holes can be filled in another way.
Refinement fill_holes(const Seen& seen, Multilinear& model, const FitOptions& options,
                      Budget& budget);

}  // namespace eigenscape::detail
