#pragma once

#include "eigenscape/certificate.hpp"

namespace eigenscape {

/// As `EigenpairOptions`, where nothing else is said.
template <Scalar T>
struct SvdOptions {
  Which which = Which::largest;  ///< The largest or the smallest.
  /// A triplet has converged once its residual is at most tol · σ, or rounding allows no better.
  std::optional<double> tol = {};
  MatrixRef<T> start = {};  ///< Guesses of right vectors, as columns.
  bool certify = true;
  std::uint64_t seed = 0;
  double failure_probability = 1e-6;
  std::optional<Index> max_products = {};  ///< A product with A and one with Aᴴ count as one.
  std::optional<double> time_limit = {};
  std::function<bool(const Progress&)> callback = {};
  std::function<void()> poll = {};
  View<T> left_output = {};
  View<T> right_output = {};
};

/// A · right = left · diag(values), most wanted first.
template <Scalar T>
struct Svd {
  Matrix<T> left;  ///< With a communicator, only this process's rows; `right` has all.
  std::vector<Real<T>> values;
  Matrix<T> right;                 ///< Each column's largest entry is positive.
  std::vector<Real<T>> residuals;  ///< The norm of Av − σu and Aᴴu − σv together.
  std::vector<bool> converged;     ///< Whether each triplet passes the convergence test.
  std::vector<bool> resolved;      ///< Whether each value exceeds its error bound.
  std::optional<Certificate<T>> certificate;  ///< Absent if `certify` is off.
  Report report;
  Index lost = 0;  ///< How many values have no digit, and are not known to be zeros.

  /// Converged and, unless that was switched off, certified.
  [[nodiscard]] bool ok() const {
    return report.status == Status::converged && (!certificate || certificate->ok());
  }
};

/// The k largest or smallest singular triplets. A callback needs `apply_adjoint`.
/// @throws InvalidArgument unless A is finite and 1 ≤ k ≤ its shorter side.
template <Scalar T>
[[nodiscard]] Svd<T> svd(const Operator<T>& A, Index k, const SvdOptions<T>& options = {});

template <class M>
[[nodiscard]] Svd<ScalarOf<M>> svd(const M& A, Index k,
                                   const SvdOptions<ScalarOf<M>>& options = {}) {
  return svd(as_operator(A), k, options);
}

}  // namespace eigenscape
