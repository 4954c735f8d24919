#pragma once

#include "core/budget.hpp"
#include "eigenscape/eigenpairs.hpp"
#include "eigenscape/scipy.hpp"

namespace eigenscape::detail {

/// The public options, and those that SciPy's modes and `certify` add.
template <Scalar T>
struct Task : EigenpairOptions<T> {
  Index k = 0;
  /// `which` ranks offset + gain · λ or, with `near`, offset + gain / (λ − near).
  double gain = 1;
  double offset = 0;
  bool may_iterate = false;  ///< The shift is only a means, so no factorisation is owed.
  std::optional<Operator<T>> mass_inverse = {};
  MatrixRef<T> excluded = {};  ///< Eigenvectors that must not be found again.
  bool only_judges = false;    ///< `start` is the answer.
  /// Takes what SciPy takes: noisier products, a singular mass matrix under a shift, a stand-in for
  /// A beside an inverse, a random start, and a budget that does not cover the certificate.
  bool is_drop_in = false;
};

template <Scalar T>
struct SvdTask : SvdOptions<T> {
  Index k = 0;
  bool starts_on_left = false;
  bool is_drop_in = false;
  /// A power of two that brings the norm near one. Giving it vouches for A, which is not checked.
  std::optional<double> scale = {};
  /// (scale · A)ᴴ(scale · A), formed. It serves if it leaves the last value enough digits.
  std::optional<Operator<T>> gram = {};
};

// An operator that is spread over processes needs these to be called `jointly`.

template <Scalar T>
Eigenpairs<T> carry_out(const Operator<T>& A, const Task<T>& task, Budget* given = nullptr);

template <Scalar T>
Svd<T> carry_out(const Operator<T>& A, const SvdTask<T>& task, Budget* given = nullptr);

}  // namespace eigenscape::detail
