#pragma once

#include "certificate/findings.hpp"

namespace eigenscape::detail {

/// The certificate in the user's units: the judgement, the error bounds that follow from it, and a
/// sentence. A failed residual test overrides the verdict.
template <Scalar T>
Certificate<T> write_certificate(const Findings<T>& found);

/// The quadratic residual bound of Li and Li (2005), for a value `gap` above all that is left out.
double value_error(double residual, double gap);

}  // namespace eigenscape::detail
