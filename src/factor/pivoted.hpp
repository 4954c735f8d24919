#pragma once

#include "factor/factors.hpp"

namespace eigenscape::detail {

/// Multifrontal LDLᴴ with pivoting, which is stable for any Hermitian matrix. Its factors can only
/// solve. Null if the matrix proves exactly singular.
template <class W>
std::shared_ptr<const Factors<W>> pivoted_ldl(const Entries<W>& A, const Elimination& plan,
                                              const Poll& poll = {});

template <class W>
std::shared_ptr<const Factors<W>> pivoted_ldl(const Entries<W>& A, const Poll& poll = {}) {
  return pivoted_ldl(A, Elimination(A, poll), poll);
}

}  // namespace eigenscape::detail
