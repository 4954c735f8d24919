#pragma once

#include "backend/cpu/cpu.hpp"
#include "backend/space.hpp"
#include "backend/stored_matrix.hpp"
#include "eigenscape/device.hpp"

namespace eigenscape::detail {

template <Scalar T>
std::shared_ptr<const Backend<T>> cpu_backend(Cpu cpu = {});

template <Scalar T>
BackendPointer<T> backend_of(const Device& device, Cpu cpu = {}) {
  return device.backends() ? std::get<BackendPointer<T>>(*device.backends()) : cpu_backend<T>(cpu);
}

template <Scalar T>
Space<T> cpu_space(Index size) {
  return {cpu_backend<T>(), size};
}

/// The rows or the columns of A must be contiguous.
template <Scalar T>
std::shared_ptr<const StoredMatrix<T>> cpu_matrix(MatrixRef<T> A, Cpu cpu = {});

/// @throws InvalidArgument if the arrays are inconsistent.
template <Scalar T, SparseIndex I>
std::shared_ptr<const StoredMatrix<T>> cpu_matrix(SparseRef<T, I> A, Cpu cpu = {});

/// SAS for a symmetric A and a positive diagonal S, for Hermitian products alone. If A has no
/// values they are all ones.
StoredPointer<double> scaled_matrix(SparseRef<double> A, std::vector<double> scaling);

}  // namespace eigenscape::detail
