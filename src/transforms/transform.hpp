#pragma once

#include <functional>

#include "certificate/findings.hpp"
#include "eigenscape/path.hpp"
#include "solvers/golub_kahan.hpp"
#include "solvers/measure.hpp"

namespace eigenscape::detail {

/// What the driver is to solve: k values of a Hermitian operator. Sizes are in that operator's
/// units.
template <Scalar T>
struct Target {
  Measured<T> A;
  Index k = 0;
  Which which = Which::largest;
  Tolerance tolerance = {};
  ValueMap value_map = {};       ///< From its values to those that they stand for.
  std::string_view method = {};  ///< For the report, in place of the solver's name.
  bool is_positive = false;      ///< No eigenvalue is negative.
  bool is_opaque = false;        ///< The user makes its products, with errors that are not known.
  MapPointer<T> root = {};       ///< Set if the operator is this one's Gram operator.
  Tall<T> excluded = {};         ///< Orthonormal eigenvectors that must not be found again.
  /// Finds all k pairs by other means, if the first run leaves the last value no digits.
  std::function<RightVectors<T>()> rescue = {};

  /// The largest values in size are the wanted ones.
  [[nodiscard]] bool is_one_sided() const {
    return which == Which::magnitude || (is_positive && which == Which::largest);
  }
};

/// What the driver has found of a target.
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
  bool was_too_slow = false;  ///< It stopped because the caller's criterion said so.

  /// What the value of this pair stands for.
  [[nodiscard]] double eigenvalue(Index i) const {
    return findings.value_map.eigenvalue(findings.pairs[i].value);
  }
  [[nodiscard]] std::vector<double> eigenvalues() const {
    std::vector<double> values(findings.count());
    for (Index i = 0; i < findings.count(); ++i) {
      values[i] = eigenvalue(i);
    }
    return values;
  }
  [[nodiscard]] bool has_converged() const { return findings.converged() == findings.count(); }
};

/// Zeros that rounding has split are a null space if the next value is this many times larger.
inline constexpr double wide_gap = 1000;

/// A value sets the norm, so that taking it out is worth a stage, if it is within this ratio of it.
inline constexpr double norm_over_dominant = 4;

/// Turns the user's problem into a target for the driver, and the driver's solution into an answer.
/// It owns the operator, its units, its accuracy and the way back.
template <Scalar T, class Answer = Solution<T>>
class Transform {
 public:
  virtual ~Transform() = default;

  [[nodiscard]] const Target<T>& target() const { return target_; }
  [[nodiscard]] virtual Answer back(Solution<T> solution) const = 0;

 protected:
  Target<T> target_;
};

}  // namespace eigenscape::detail
