#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "eigenscape/certificate.hpp"
#include "eigenscape/path.hpp"

namespace eigenscape {

/// The last three minimise the Brockett cost on the Stiefel manifold, and record their path.
enum class Method { automatic, lanczos, lobpcg, direct, gradient, riemannian_cg, trust_region };

template <Scalar T>
struct EigenpairOptions {
  Which which = Which::largest;
  std::optional<double> near = {};  ///< Find the values nearest to this shift, in place of `which`.
  std::optional<Operator<T>> mass = {};     ///< The positive definite B of Ax = λBx.
  std::optional<Operator<T>> inverse = {};  ///< (A − near · B)⁻¹, to spare the factorisation.
  /// A rough inverse of A, shifted to beyond the wanted end. It selects LOBPCG.
  std::optional<Operator<T>> preconditioner = {};
  /// A pair has converged once ‖Ax − λx‖ ≤ tol · |λ|, or once rounding allows no better. Under
  /// a shift the test applies to the inverse.
  /// Default: 1e-8, or 1e-4 in single precision.
  std::optional<double> tol = {};
  MatrixRef<T> start = {};  ///< Any number of guesses, as columns.
  bool certify = true;
  Method method = Method::automatic;
  std::uint64_t seed = 0;
  double failure_probability = 1e-6;
  /// Budget of products, counted per vector. Default: 100,000 + 20n + 200k.
  std::optional<Index> max_products = {};
  std::optional<double> time_limit = {};               ///< Seconds.
  std::function<bool(const Progress&)> callback = {};  ///< Return true to stop.
  std::function<void()> poll = {};  ///< Called before each pass; throw to abandon the run.
  /// If given, the vectors are written here and not to the result. It may be on A's GPU.
  View<T> output = {};
};

template <Scalar T>
struct Eigenpairs {
  std::vector<Real<T>> values;     ///< Most wanted first.
  Matrix<T> vectors;               ///< n × k, B-orthonormal; each one's largest entry is positive.
  std::vector<Real<T>> residuals;  ///< ‖Ax − λBx‖, measured.
  std::vector<bool> converged;     ///< Whether each pair passes the convergence test.
  std::vector<bool> resolved;      ///< Whether each value exceeds its error bound in size.
  std::optional<Certificate<T>> certificate;  ///< Absent if `certify` is off.
  Report report;
  std::optional<Path<T>> path;  ///< Only from a Riemannian method.
  Index lost = 0;               ///< How many values have no digit, and are not known to be zeros.

  /// Converged and, unless that was switched off, certified.
  [[nodiscard]] bool ok() const {
    return report.status == Status::converged && (!certificate || certificate->ok());
  }
};

/// The k extreme eigenpairs of a Hermitian operator, in O(n · k) memory.
/// A spent budget is no error: the best pairs so far come back, and `ok()` is false.
/// @throws InvalidArgument unless A is square, finite and Hermitian, and 1 ≤ k ≤ n.
template <Scalar T>
[[nodiscard]] Eigenpairs<T> eigenpairs(const Operator<T>& A, Index k,
                                       const EigenpairOptions<T>& options = {});

template <class M>
[[nodiscard]] Eigenpairs<ScalarOf<M>> eigenpairs(
    const M& A, Index k, const EigenpairOptions<ScalarOf<M>>& options = {}) {
  return eigenpairs(as_operator(A), k, options);
}

/// The same for many small matrices, one at a time on each thread. Budgets apply to each.
/// @throws InvalidArgument as above, naming the matrix, or if there is a `callback` or `output`.
template <Scalar T>
[[nodiscard]] std::vector<Eigenpairs<T>> eigenpairs(const std::vector<MatrixRef<T>>& batch, Index k,
                                                    const EigenpairOptions<T>& options = {});

}  // namespace eigenscape
