#pragma once

#include "estimate/factor_model.hpp"

namespace eigenscape::detail {

/// `refine_and_confirm`, and what a code with structure needs beyond that: its wrong minima have
/// wide basins, and a kernel may hide some of its messages.
template <Scalar T>
Refinement confirmed_channel(Matrix<T>& X, FactorModel<T> model, const FitOptions& options,
                             Budget& budget);

}  // namespace eigenscape::detail
