// The measuring matrix A, in coordinates that are free of its scale.
#pragma once

#include "core/budget.hpp"
#include "operators/linear_map.hpp"
#include "refine/vamp.hpp"

namespace eigenscape::detail {

/// x = Wz, and Q = AW has columns of about unit length.
template <Scalar T>
struct Coordinates {
  MapPointer<T> Q;
  MapPointer<T> to_signal;    ///< W.
  MapPointer<T> from_signal;  ///< Its inverse, where it has one.
  bool is_orthonormal = false;
  double scale = 0;                    ///< If W is a multiple of the identity: which.
  std::vector<Index> unmeasured = {};  ///< The columns of Q that are zero.
};

/// W is a multiple of the identity.
/// @throws InvalidArgument if A is zero or not finite, or its adjoint product is wrong.
template <Scalar T>
Coordinates<T> scaled_coordinates(const MapPointer<T>& A, std::uint64_t seed, Budget& budget);

/// What two products show of AᴴA.
template <Scalar T>
struct GramProbe {
  /// Orthonormal coordinates, if AᴴA is diagonal, as it is for masks in front of a unitary map.
  std::optional<Coordinates<T>> diagonal;
  bool is_ill_conditioned =
      false;  ///< Its spectrum is much wider than a Gaussian matrix would give.
};

template <Scalar T>
GramProbe<T> probe_gram(const Coordinates<T>& scaled, std::uint64_t seed, Budget& budget);

/// Orthonormal coordinates from the Cholesky factor of AᴴA, in n products. Nothing if that is
/// singular.
template <Scalar T>
std::optional<Coordinates<T>> factored_coordinates(const Coordinates<T>& scaled, Budget& budget);

/// What orthonormal coordinates make of a signal whose entries are independent, each in the units
/// of its column of A. That is the part of A's spectrum which they have discarded.
template <Scalar T>
SignalPrior<T> isotropic_prior(const Coordinates<T>& orthonormal);

}  // namespace eigenscape::detail
