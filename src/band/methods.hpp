// The two ways to a band. Each returns what it has found if the budget ends.
#pragma once

#include "api/request.hpp"
#include "band/pairs.hpp"

namespace eigenscape::detail {

/// By factors at several shifts, whose inertia counts the values. The pencil has entries.
template <Scalar T>
BandPairs<T> band_by_slices(Pencil<T>& pencil, const Request<T>& request, Band band);

/// By a polynomial of the operator that is large on the band. The mass is not singular.
template <Scalar T>
BandPairs<T> band_by_filter(const Pencil<T>& pencil, const Request<T>& request, Band band);

}  // namespace eigenscape::detail
