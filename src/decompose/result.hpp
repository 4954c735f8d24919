#pragma once

#include "decompose/search.hpp"

namespace eigenscape::detail {

/// Gives each column its canonical sign or phase.
template <Scalar T>
void make_largest_entries_positive(const Space<T>& space, Block<T> X);

/// The outcome in the user's units, with canonical signs and a report in words.
template <Scalar T>
Eigenpairs<T> make_result(const Problem<T>& problem, const Outcome<T>& outcome, bool certify);

}  // namespace eigenscape::detail
