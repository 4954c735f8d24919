// Checks that a matrix is Hermitian.
#pragma once

#include "solvers/measure.hpp"
#include "transforms/tolerances.hpp"

namespace eigenscape::detail {

/// Measures A, and refuses more asymmetry than the demand takes for noise.
template <Scalar T>
Measured<T> check_hermitian(const MapPointer<T>& A, const Demand& demand, std::uint64_t seed,
                            Budget& budget, Role role = {});

/// The same for the rows that decide eigenvalues as small as `value`, however many larger ones
/// there are. `scale` is the measured one, and `mass` may be null.
template <Scalar T>
void check_hermitian_down_to(double value, const MapPointer<T>& A, double scale,
                             const MapPointer<T>& mass, const Demand& demand, std::uint64_t seed,
                             Budget& budget);

/// The same for both in the mass's own scale, where slight entries can decide the values.
template <Scalar T>
void check_hermitian_by_mass(const MapPointer<T>& A, const MapPointer<T>& mass,
                             const Demand& demand, std::uint64_t seed, Budget& budget);

}  // namespace eigenscape::detail
