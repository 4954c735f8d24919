#pragma once

#include "api/input.hpp"
#include "api/search.hpp"
#include "certificate/findings.hpp"
#include "solvers/golub_kahan.hpp"

namespace eigenscape::detail {

/// Which values of an operator are wanted, and how well. Sizes are in the operator's units.
template <Scalar T>
struct Goal {
  Index k = 0;
  Which which = Which::largest;
  Accuracy accuracy = {};
  bool is_positive = false;  ///< No eigenvalue is negative.
  bool is_opaque = false;    ///< The user makes its products, with errors that are not known.
  MapPointer<T> root = {};   ///< Set if the operator is this one's Gram operator.
  Tall<T> excluded = {};     ///< Orthonormal eigenvectors that must not be found again.
  /// Finds all k pairs by other means, if the first run leaves the last value no digits.
  std::function<RightVectors<T>()> rescue = {};
};

template <Scalar T>
struct Solution {
  Findings<T> findings;
  Tall<T> vectors = {};
  Tall<T> unwanted = {};  ///< The excluded vectors, and others that had to be set aside.
  std::string method = {};
  std::string remark = {};  ///< For the report.
  Index escapes = 0;
  Index probe_products = 0;
  double norm = 0;   ///< Of the operator, as far as seen.
  double noise = 0;  ///< In its products.
  std::optional<Path<T>> path = {};
  MapPointer<T> precise = {};    ///< The operator or its root, as the last `Remainder` applied it.
  bool hides_residuals = false;  ///< Those found are not the operator's own.
  Index size = 0;                ///< Of the operator.
  /// Values that cannot be told from zero are known to be zeros, or to stand far from all others.
  bool has_true_zeros = false;
};

/// Solves once and, while much larger values swamp the last wanted one, deflates them and solves
/// again. The last run's certificate covers all.
template <Scalar T>
Solution<T> solve_in_stages(const Measured<T>& A, Goal<T> goal, Strategy<T> strategy,
                            Budget& budget);

/// The first k at one end, from a solution that has every pair.
template <Scalar T>
Solution<T> most_wanted_of_all(Solution<T> all, const Space<T>& space, Index k, Which which);

inline constexpr Index sample_steps = 30;

/// A size that much of the spectrum reaches. Lanczos spends up to half its steps on outliers.
double bulk_of(std::vector<double> ritz_values);

/// The Ritz values of a short run from a random vector.
template <Scalar T>
std::vector<double> sample_spectrum(const Measured<T>& A, std::uint64_t seed, Budget& budget);

/// A few steps' estimate of where the spectrum lies. With `widened` it errs outwards, else inwards.
template <Scalar T>
Extent survey(const Measured<T>& A, std::uint64_t seed, Budget& budget, bool widened);

}  // namespace eigenscape::detail
