// What the measurement models share: surrogate, certified solve, refinement and error bar.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "eigenscape/eigenpairs.hpp"

namespace eigenscape {

/// The matrix whose leading eigenvectors are the warm start. The plain one is the paper's.
enum class Surrogate { improved, plain };

/// In place of a rank: the lowest that leaves nothing but noise.
inline constexpr std::nullopt_t automatic_rank = std::nullopt;

struct FitOptions {
  Surrogate surrogate = Surrogate::improved;
  bool error_bar = false;
  bool refine = true;  ///< If false, the solution is made of the warm start.
  /// The refinement ends once the misfit is this small, or stops falling.
  /// Default: 1e-8, or 1e-5 in single precision.
  std::optional<double> tol = {};
  /// If false, the warm start is solved only roughly, and the test of uniqueness is shorter.
  bool certify = true;
  std::uint64_t seed = 0;
  /// A product with A and one with Aᴴ count as one. Default: only each stage's own limit.
  std::optional<Index> max_products = {};
  std::optional<double> time_limit = {};               ///< Seconds.
  std::function<bool(const Progress&)> callback = {};  ///< Return true to stop.
  std::function<void()> poll = {};  ///< Called before each pass; throw to abandon the run.
  /// If false, the error bar has only `solution_bound`, which costs far less. `bound` is then NaN.
  bool bounds_warm_start = true;
};

/// How far the warm start and the solution may lie from the truth: calibrated estimates, at a
/// nominal 95%. They assume that the model is right.
struct ErrorBar {
  double bound = 1;           ///< On the sine of the warm start's largest angle.
  bool recoverable = false;   ///< The bound is below 0.9.
  bool gap_resolved = false;  ///< The noise cannot swap the last vector with the next.
  std::string message;
  Index products = 0;
  double seconds = 0;
  /// On the solution's relative error: in a signal up to its phase, or in a whole matrix. Infinite
  /// if the fit is not ok or the data allow no bound. Absent if the solution is not refined.
  std::optional<double> solution_bound = {};
};

/// Which of the leading vectors are real, judged from random halves of the data.
struct Significance {
  Index count = 0;  ///< How many stand above the noise. It may exceed k.
  /// For each vector, on the sine of its angle to the truth; 1 refuses.
  std::vector<double> bounds;
  std::vector<bool> gaps_resolved;  ///< Whether the noise cannot swap it with a neighbour.
  ErrorBar span;                    ///< For the span of all k.
};

/// `Status::stagnated` is a fit that is unconfirmed or not unique. Counts cover the whole fit.
struct FitReport : Report {
  double misfit = 0;       ///< The solution's residual, relative to the data.
  bool recovered = false;  ///< It fits exactly, and has passed the test of uniqueness.
  Index iterations = 0;
  std::vector<std::string> notices;  ///< What was clamped, merged or left undetermined.
};

/// The matrix left · rightᴴ. The columns of each factor are orthogonal, longest first, and as long
/// as those of the other.
template <Scalar T>
struct LowRank {
  Matrix<T> left;
  Matrix<T> right;
};

template <Scalar T, class Solution>
struct Fit {
  /// The warm start. Absent if a `start` took its place.
  std::optional<Eigenpairs<T>> spectral;
  Solution solution;
  FitReport report;
  std::optional<ErrorBar> error_bar;  ///< Absent unless it was asked for and the budget allowed.

  [[nodiscard]] bool ok() const { return report.status == Status::converged; }
};

}  // namespace eigenscape
