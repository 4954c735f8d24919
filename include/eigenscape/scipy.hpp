// What SciPy's solvers need beyond `eigenpairs` and `svd`. They take what SciPy takes:
// noisier products, a start that is no better than random, and a budget that does not cover the
// certificate.
#pragma once

#include "eigenscape/eigenpairs.hpp"
#include "eigenscape/svd.hpp"

namespace eigenscape::scipy {

/// Beside an `inverse`, A is only a stand-in, and is never applied.
template <Scalar T>
struct EigshOptions : EigenpairOptions<T> {
  /// `which` ranks offset + gain · λ or, with `near`, offset + gain / (λ − near).
  double gain = 1;
  double offset = 0;
  bool may_iterate = false;  ///< The shift is only a means, so no factorisation is owed.
  std::optional<Operator<T>> mass_inverse = {};
  MatrixRef<T> excluded = {};  ///< Eigenvectors that must not be found again.
};

template <Scalar T>
struct SvdsOptions : SvdOptions<T> {
  bool starts_on_left = false;  ///< `start` holds left vectors.
};

/// @throws InvalidArgument as `eigenpairs` does.
template <Scalar T>
[[nodiscard]] Eigenpairs<T> eigsh(const Operator<T>& A, Index k, const EigshOptions<T>& options);

/// @throws InvalidArgument as `svd` does.
template <Scalar T>
[[nodiscard]] Svd<T> svds(const Operator<T>& A, Index k, const SvdsOptions<T>& options);

/// `eigsh`, until no residual's norm exceeds `residual` or rounding allows no better. Here
/// `excluded` may be any vectors, to which the answer is then orthogonal.
template <Scalar T>
[[nodiscard]] Eigenpairs<T> lobpcg(const Operator<T>& A, Index k, double residual,
                                   EigshOptions<T> options);

/// X less the means of its columns, never formed.
template <std::floating_point T>
[[nodiscard]] Operator<T> centred(const Operator<T>& X);

}  // namespace eigenscape::scipy
