// The landscape of the Brockett cost, after Li, Tang and Wakin, whose theorem numbers these are.
// An index counts the eigenvalues of M from 0, largest first.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "eigenscape/brockett.hpp"
#include "eigenscape/report.hpp"

namespace eigenscape::detail {
/// What a result holds where a budget ended first.
inline constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
}  // namespace eigenscape::detail

namespace eigenscape::landscape {

/// For the eigenproblems that an analysis solves.
struct Options {
  std::optional<double> tol = {};  ///< For the eigenpairs of M and Y. Default: 1e-10.
  std::uint64_t seed = 0;
  /// For all the solves together. By default each has the budget of `eigenpairs`.
  std::optional<Index> max_products = {};
  std::optional<double> time_limit = {};               ///< Seconds.
  std::function<bool(const Progress&)> callback = {};  ///< Return true to stop.
  std::function<void()> poll = {};  ///< Called before each pass; throw to abandon the run.
};

/// The claim left ≤ right.
struct Inequality {
  std::string name;
  std::string statement;
  double left = detail::unknown;
  double right = detail::unknown;
  std::optional<bool> holds = {};  ///< Absent if it cannot be checked.
};

enum class Region {
  minimum,     ///< Near the global minimum.
  misordered,  ///< Near a saddle: the leading eigenvectors in another order.
  missed,      ///< Near a saddle that lacks a leading eigenvector.
  steep,       ///< The gradient exceeds ε.
  degenerate,  ///< The gap is zero, so the theorems do not apply.
  undecided,   ///< A budget ended, or rounding hides the answer.
};

[[nodiscard]] std::string_view name(Region region);

template <Scalar T>
struct Classification {
  Region region = Region::undecided;
  std::string message;
  double cost = detail::unknown;
  double gradient_norm = detail::unknown;
  double curvature = detail::unknown;  ///< The Hessian's smallest eigenvalue, complex phases aside.
  double curvature_error = detail::unknown;
  std::vector<double> values;        ///< The r + 1 largest eigenvalues of M.
  double gap = detail::unknown;      ///< d_min, the least difference between them.
  double epsilon = detail::unknown;  ///< Of Theorem III.1 if r = 1, and else of Theorem III.3.
  double eta = detail::unknown;
  /// The nearby critical point Ω. An entry is absent if it lies below the eigenvalues found.
  std::vector<std::optional<Index>> indices;
  std::optional<double> distance;  ///< To that point.
  std::vector<Inequality> bounds;  ///< What the theorem and the lemma promise here.
  Matrix<T> escape;  ///< If the curvature is negative: its unit tangent, pointing downhill.
  Report report;

  [[nodiscard]] bool ok() const { return region != Region::undecided; }
};

template <Scalar T>
struct CriticalPoint {
  std::string message;
  Matrix<T> vectors;
  std::vector<double> values;  ///< The eigenvalue of each column.
  double cost = detail::unknown;
  double gap = detail::unknown;
  /// Ascending, from the closed form. For complex data each value comes twice, and the zeros along
  /// the phases are left out.
  std::vector<double> hessian_spectrum;
  bool complete = false;  ///< If false, only the lowest are given, with all the negative ones.
  std::optional<Index> morse_index;  ///< How many are negative.
  Report report;

  [[nodiscard]] bool ok() const { return report.status == Status::converged; }
};

/// How far a derivative of the empirical cost lies from that of the population cost.
struct Deviation {
  double at_minimum = detail::unknown;  ///< Measured at the population's minimum.
  double sharp = detail::unknown;       ///< The bound over all points that can be attained.
  double paper = detail::unknown;       ///< The paper's bound.
};

/// The critical points of both costs that have the same indices.
struct Match {
  std::vector<Index> indices;
  /// Absent where the population's point lies in an eigenspace that is not wholly known.
  std::optional<double> distance;
  double population_curvature = detail::unknown;
  double empirical_curvature = detail::unknown;
};

template <Scalar T>
struct Comparison {
  std::string message;
  double noise = detail::unknown;  ///< ‖E‖, where E = Y − M − shift · I.
  double shift = detail::unknown;  ///< The one that makes ‖E‖ least.
  /// d_min of M. If it is zero, there are no conditions and no bounds.
  double gap = detail::unknown;
  double epsilon = detail::unknown;
  double eta = detail::unknown;
  Deviation gradient_deviation;
  Deviation hessian_deviation;
  std::vector<Inequality> conditions;       ///< Of Corollary III.1.
  std::vector<Match> matches;               ///< The minimum, then the saddles of Morse index one.
  std::optional<double> distance;           ///< Between the two minima.
  std::optional<double> subspace_distance;  ///< ‖sin Θ‖ between their spans, in Frobenius norm.
  double paper_bound = detail::unknown;     ///< On `distance`; infinite if there is none.
  double davis_kahan_bound = detail::unknown;
  Matrix<T> population_minimum;
  Matrix<T> empirical_minimum;
  Report report;

  [[nodiscard]] bool ok() const { return report.status == Status::converged; }
};

/// Which case of Theorems III.1 and III.3 holds at X, for the weights (r, …, 1).
/// @throws InvalidArgument unless M is Hermitian and X has orthonormal columns of its size.
template <Scalar T>
[[nodiscard]] Classification<T> classify(const Operator<T>& M, std::type_identity_t<MatrixRef<T>> X,
                                         const Options& options = {});

/// The point whose columns are the eigenvectors with these indices.
/// @throws InvalidArgument unless M is Hermitian and the indices are distinct and in range.
template <Scalar T>
[[nodiscard]] CriticalPoint<T> critical_point(const Operator<T>& M,
                                              const std::vector<Index>& indices,
                                              std::span<const double> weights = {},
                                              const Options& options = {});

/// The landscape of the population matrix M against that of its surrogate Y, for r columns.
/// @throws InvalidArgument unless both are Hermitian and of one size, and 1 ≤ r ≤ n.
template <Scalar T>
[[nodiscard]] Comparison<T> compare(const Operator<T>& M, const Operator<T>& Y, Index r,
                                    const Options& options = {});

template <class M, class T = ScalarOf<M>>
[[nodiscard]] Classification<T> classify(const M& matrix, std::type_identity_t<MatrixRef<T>> X,
                                         const Options& options = {}) {
  return classify(as_operator(matrix), X, options);
}

template <class M, class T = ScalarOf<M>>
[[nodiscard]] CriticalPoint<T> critical_point(const M& matrix, const std::vector<Index>& indices,
                                              std::span<const double> weights = {},
                                              const Options& options = {}) {
  return critical_point(as_operator(matrix), indices, weights, options);
}

template <class M, class Y, class T = ScalarOf<M>>
[[nodiscard]] Comparison<T> compare(const M& population, const Y& empirical, Index r,
                                    const Options& options = {}) {
  return compare(as_operator(population), as_operator(empirical), r, options);
}

}  // namespace eigenscape::landscape
