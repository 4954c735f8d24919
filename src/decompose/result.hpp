#pragma once

#include "decompose/search.hpp"

namespace eigenscape::detail {

/// The outcome in the user's units, with canonical signs and a report in words.
template <Scalar T>
Eigenpairs<T> make_result(const Problem<T>& problem, const Outcome<T>& outcome, bool certify);

}  // namespace eigenscape::detail
