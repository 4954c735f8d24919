#pragma once

#include "backend/cpu/cpu.hpp"
#include "core/small.hpp"

namespace eigenscape::detail {

/// The eigenvalues of A, of which it reads the lower triangle, and in place of the vectors Z the
/// product BZ. A few rows of B make that much cheaper than Z. Threads do not change the bits.
/// @throws std::runtime_error if A is not finite.
template <class W>
Eigensystem<W> eigensystem_times(const Matrix<W>& B, const Matrix<W>& A, const Cpu& cpu = {});

}  // namespace eigenscape::detail
