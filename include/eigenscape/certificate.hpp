#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "eigenscape/operator.hpp"
#include "eigenscape/report.hpp"

namespace eigenscape {

/// The wanted end of the spectrum.
enum class Which { largest, smallest, magnitude };

enum class Verdict {
  optimal,      ///< Nothing is missed.
  tie,          ///< Nothing is missed, but the last value is not separated from the next.
  saddle,       ///< An eigenvalue is missed, for certain.
  unconverged,  ///< A residual fails the convergence test.
  undecided,    ///< The budget ended, or no proof is in reach. The bounds still hold.
};

[[nodiscard]] std::string_view name(Verdict verdict);

/// Whether k vectors span the k wanted eigenvectors, and how far off they may be.
/// A bound that is not known is infinite. Lists are ordered most wanted first.
template <Scalar T>
struct Certificate {
  Verdict verdict = Verdict::undecided;
  std::string message;
  std::vector<double> values;     ///< The Rayleigh–Ritz values of the vectors.
  std::vector<double> residuals;  ///< ‖Ax − λx‖ of the matching Ritz vectors.
  /// The most wanted value outside the vectors' span lies between these two, of which the bound is
  /// the more wanted. With `Which::magnitude` both are absolute values, and with `near` they are
  /// distances from the shift.
  double next_estimate = 0;
  double next_bound = 0;
  std::vector<double> value_errors;   ///< Bounds on each value's error.
  std::vector<double> vector_errors;  ///< Bounds on the sine of each vector's angle to the truth.
  double subspace_error = 0;          ///< The same for the whole span.
  double failure_probability = 0;     ///< At most this chance that the bounds are wrong.
  Matrix<T> escape;                   ///< At a saddle: a unit vector that beats the last one.
  Index products = 0;

  [[nodiscard]] bool ok() const { return verdict == Verdict::optimal || verdict == Verdict::tie; }
};

/// As `EigenpairOptions`, where nothing else is said.
template <Scalar T>
struct CertifyOptions {
  Which which = Which::largest;
  std::optional<double> near = {};
  std::optional<Operator<T>> mass = {};
  std::optional<Operator<T>> inverse = {};
  std::optional<double> tol = {};
  std::uint64_t seed = 0;
  double failure_probability = 1e-6;
  std::optional<Index> max_products = {};  ///< Default: 10,000 beyond measuring the vectors.
  std::optional<double> time_limit = {};   ///< Seconds.
  std::function<bool(const Progress&)> callback = {};  ///< Return true to stop.
  std::function<void()> poll = {};  ///< Called before each pass; throw to abandon the run.
};

/// Judges any solver's answer. Only the span of `vectors` matters.
/// @throws InvalidArgument unless A is Hermitian and the vectors are finite and independent.
template <Scalar T>
[[nodiscard]] Certificate<T> certify(const Operator<T>& A,
                                     std::type_identity_t<MatrixRef<T>> vectors,
                                     const CertifyOptions<T>& options = {});

template <class M, class T = ScalarOf<M>>
[[nodiscard]] Certificate<T> certify(const M& A, std::type_identity_t<MatrixRef<T>> vectors,
                                     const CertifyOptions<T>& options = {}) {
  return certify(as_operator(A), vectors, options);
}

}  // namespace eigenscape
