// Checks on what users pass, and its conversion to working form.
#pragma once

#include "eigenscape/certificate.hpp"
#include "solvers/ritz_pairs.hpp"

namespace eigenscape::detail {

/// The options that `eigenpairs` and `certify` share.
struct Request {
  Index k = 0;
  Which which = Which::largest;
  std::optional<double> tol;
  std::uint64_t seed = 0;
  double failure_probability = 0;
  std::optional<Index> max_products;
  std::optional<double> time_limit;

  template <class Options>
  Request(Index count, const Options& options)
      : k(count),
        which(options.which),
        tol(options.tol),
        seed(options.seed),
        failure_probability(options.failure_probability),
        max_products(options.max_products),
        time_limit(options.time_limit) {}
};

/// Refuses a shape or an option that is out of range.
void check_request(Index rows, Index cols, const Request& request);

/// Checks that A is finite and Hermitian, in one pass, and scales it.
template <Scalar T>
Problem<T> pose_problem(const MapPointer<T>& A, const Request& request, Monitor& monitor);

/// Refuses vectors of the wrong length, too many of them, or entries that are not finite.
template <Scalar T>
void check_vectors(MatrixRef<T> vectors, Index n, std::string_view role);

template <Scalar T>
struct Basis {
  Tall<T> vectors;
  std::optional<Index> dependent_column;  ///< The first that adds nothing to those before it.
};

/// A user's vectors, made orthonormal in their order. Random ones stand in for the dependent.
template <Scalar T>
Basis<T> orthonormal_basis(Problem<T>& problem, MatrixRef<T> vectors);

template <Scalar T>
struct Span {
  RitzPairs<T> pairs;
  std::optional<Index> dependent_column;
};

/// The best k pairs in the span of that basis.
template <Scalar T>
Span<T> pairs_in_span(Problem<T>& problem, MatrixRef<T> vectors);

}  // namespace eigenscape::detail
