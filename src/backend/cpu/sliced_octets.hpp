#pragma once

#include "backend/cpu/sliced_rows.hpp"
#include "backend/octets.hpp"

namespace eigenscape::detail {

/// The product is that of `terms`, whose arrays must outlive the result, as the slices must.
template <class T>
OctetsPointer sliced_octets(const SlicedRows<T>& slices, GatherTerms terms, MatrixRef<T> vectors,
                            const Cpu& cpu);

}  // namespace eigenscape::detail
