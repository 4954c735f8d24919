// Checks on what users pass.
#pragma once

#include <array>

#include "comm/team.hpp"
#include "eigenscape/certificate.hpp"
#include "solvers/measure.hpp"
#include "solvers/orthonormalise.hpp"
#include "solvers/ritz_pairs.hpp"
#include "transforms/tolerances.hpp"

namespace eigenscape::detail {

/// By default, about the root of the rounding, which leaves an isolated value all its digits.
template <Scalar T>
double tolerance_of(std::optional<double> tol) {
  return tol.value_or(std::same_as<Real<T>, float> ? 1e-4 : 1e-8);
}

/// The options on which all processes must agree, for `Team::require_same`.
template <class Options>
std::string settings_of(std::string_view call, Index k, const Options& options) {
  constexpr std::array ends{"largest", "smallest", "magnitude"};
  return setting("the call", call) + setting("k", k) +
         setting("which", ends.at(static_cast<std::size_t>(options.which))) +
         setting("certify", options.certify) + setting("tol", options.tol) +
         setting("seed", options.seed) +
         setting("failure_probability", options.failure_probability) +
         setting("max_products", options.max_products);
}

/// These refuse an option that is out of range.
void check_limits(std::optional<double> tol, std::optional<Index> max_products,
                  std::optional<double> time_limit);
void check_probability(double failure_probability);

template <class Options>
void check_options(const Options& options) {
  check_limits(options.tol, options.max_products, options.time_limit);
  if constexpr (requires { options.failure_probability; }) {
    check_probability(options.failure_probability);
  }
}

/// Refuses a matrix that is not square, or that has no k eigenpairs.
void check_shape(Index rows, Index cols, Index k);

/// Refuses an adjoint product that is not the adjoint, in two passes. A has a norm near one.
template <Scalar T>
void check_adjoint(const LinearMap<T>& A, std::uint64_t seed);

/// Refuses vectors of the wrong length, too many of them, or entries that are not finite. They may
/// have all rows or this process's.
template <Scalar T>
void check_vectors(MatrixRef<T> vectors, const Space<T>& space, std::string_view role);

/// Refuses a place for results that is given, but is not n × k.
template <Scalar T>
void check_output(MatrixRef<T> output, Index n, Index k, std::string_view role);

}  // namespace eigenscape::detail
