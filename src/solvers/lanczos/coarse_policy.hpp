#pragma once

#include "solvers/lanczos/assessment.hpp"
#include "solvers/lanczos/plan.hpp"

namespace eigenscape::detail {

/// Runs Lanczos on a coarse copy, which has a quarter of the bytes, down to that copy's own error.
/// It then starts afresh from the pairs with one exact step. Later steps only find a correction,
/// which the copy's error hardly moves (Simoncini and Szyld 2003).
template <Scalar T>
class CoarsePolicy {
 public:
  /// Makes the copy, where the problem suits one. The block must then be as wide as k.
  static bool adopt(Problem<T>& problem) {
    if (problem.k > tuning::most_pairs_on_a_coarse_copy || problem.A.factor() < 0 ||
        !lanczos_fits(problem, problem.k)) {
      return false;
    }
    auto coarse = problem.A.rounded({.purpose = Purpose::hermitian, .is_coarse = true});
    if (coarse.copy) {
      problem.rounded = std::move(coarse);
    }
    return problem.rounded.has_value();
  }

  CoarsePolicy(const Problem<T>& problem, bool is_adopted)
      : problem_(problem),
        phase_(is_adopted ? Phase::searching : Phase::exact),
        error_(is_adopted ? problem.rounded->typical_error * problem.accuracy().norm() : 0) {}

  /// For the next step. Null if that needs the matrix itself.
  const LinearMap<T>* take_copy() {
    if (phase_ == Phase::measuring) {
      phase_ = Phase::correcting;
      return nullptr;
    }
    return phase_ == Phase::exact ? nullptr : problem_.rounded->copy.get();
  }

  [[nodiscard]] bool is_searching() const { return phase_ == Phase::searching; }

  /// Returns whether the copy has no more to tell, so that the basis must start afresh.
  bool is_exhausted(const Assessment<T>& now) {
    if (!is_searching() || now.wanted >= now.size()) {
      return false;
    }
    const double last = now.value_at(now.wanted - 1);
    const auto is_at_error = [&](Index i) { return now.ritz.residuals[i] <= error_; };
    const double bearable = tuning::share_for_rounding * problem_.accuracy().allowed(last);
    if (error_ <= bearable ||
        (now.excess > 1 && !std::ranges::all_of(now.best(now.wanted), is_at_error))) {
      return false;
    }
    // The errors are spread over all directions, and the correction has their size over this gap.
    const double gap = last - now.value_at((now.wanted + now.size()) / 2);
    phase_ = error_ * error_ <= problem_.accuracy().allowed(last) * gap ? Phase::measuring
                                                                        : Phase::exact;
    return true;
  }

 private:
  enum class Phase { searching, measuring, correcting, exact };

  const Problem<T>& problem_;
  Phase phase_;
  double error_;  ///< Of a product with a unit vector. The norm is still that of a random one.
};

}  // namespace eigenscape::detail
