// Every eigenvalue in an interval, and the factors that count them.
#pragma once

#include "eigenscape/eigenpairs.hpp"

namespace eigenscape {

/// A closed interval, whose ends may be infinite. A value within rounding of an end lies inside.
struct Band {
  double low = 0;
  double high = 0;
};

/// Every eigenpair in the band, ascending. If the matrices have entries, their inertia proves that
/// none is missed. A run that a limit ends has only the lowest pairs, and `ok()` is false.
/// The certificate's `next_bound` is a distance from the band.
/// @throws InvalidArgument as for k pairs, if the vectors would not fit in the memory, or if
/// `which`, `near`, `inverse`, `preconditioner`, `start`, `method` or `output` is set.
template <Scalar T>
[[nodiscard]] Eigenpairs<T> eigenpairs(const Operator<T>& A, Band band,
                                       const EigenpairOptions<T>& options = {});

template <class M>
[[nodiscard]] Eigenpairs<ScalarOf<M>> eigenpairs(
    const M& A, Band band, const EigenpairOptions<ScalarOf<M>>& options = {}) {
  return eigenpairs(as_operator(A), band, options);
}

/// As `EigenpairOptions`.
template <Scalar T>
struct FactorOptions {
  std::optional<Operator<T>> mass = {};
  std::optional<double> time_limit = {};
  std::function<void()> poll = {};
};

/// How many eigenvalues lie in the band, exactly. Nothing if the time limit comes first.
/// @throws InvalidArgument as `eigenpairs` does, and for an operator that is too large to form.
template <Scalar T>
[[nodiscard]] std::optional<Index> count(const Operator<T>& A, Band band,
                                         const FactorOptions<T>& options = {});

template <class M>
[[nodiscard]] std::optional<Index> count(const M& A, Band band,
                                         const FactorOptions<ScalarOf<M>>& options = {}) {
  return count(as_operator(A), band, options);
}

/// (A − near · B)⁻¹, to be the `inverse` of any number of calls with that shift. It owns its
/// factors, and does not view A or B. Nothing if the time limit comes first.
/// @throws InvalidArgument as `count` does.
template <Scalar T>
[[nodiscard]] std::optional<Operator<T>> factorise(const Operator<T>& A, double near,
                                                   const FactorOptions<T>& options = {});

template <class M>
[[nodiscard]] std::optional<Operator<ScalarOf<M>>> factorise(
    const M& A, double near, const FactorOptions<ScalarOf<M>>& options = {}) {
  return factorise(as_operator(A), near, options);
}

}  // namespace eigenscape
