#pragma once

#include "api/stages.hpp"

namespace eigenscape::detail {

/// Gives each column its canonical sign or phase, and returns the factors that did so. With
/// `leeway`, the first of the entries that are about as large as the largest becomes positive.
template <Scalar T>
std::vector<Wide<T>> make_largest_entries_positive(const Space<T>& space, Block<T> X,
                                                   bool leeway = false);

/// All of the result but the vectors: in the user's units, and with a report in words.
template <Scalar T>
Eigenpairs<T> summarise(const Solution<T>& solution, const Report& report, bool certify);

}  // namespace eigenscape::detail
