#pragma once

#include "certificate/judge.hpp"

namespace eigenscape::detail {

/// The certificate in the user's units: the judgement, the error bounds that follow from it, and a
/// sentence. A failed residual test overrides the verdict.
template <Scalar T>
Certificate<T> write_certificate(const Problem<T>& problem, const RitzPairs<T>& pairs,
                                 const Judgement<T>& judgement);

}  // namespace eigenscape::detail
