#pragma once

#include "backend/cpu/cpu.hpp"
#include "backend/stored_matrix.hpp"

namespace eigenscape::detail {

/// `StoredMatrix::precise` for a matrix whose arrays the host can read.
template <Scalar T>
StoredPointer<T> precise_matrix(const StoredMatrix<T>& plain, const Cpu& cpu);

}  // namespace eigenscape::detail
