#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "eigenscape/scalar.hpp"

namespace eigenscape::detail {

/// A growing Lanczos matrix. Its recurrences multiply by kept reciprocals, and never divide.
class Recurrence {
 public:
  void clear() {
    steps_.clear();
    reach_ = 0;
  }

  void append(double diagonal, double coupling) {
    const double before = last_coupling();
    steps_.push_back({diagonal, coupling, 1 / coupling, before / coupling});
    reach_ = std::max(reach_, std::abs(diagonal) + before + coupling);
  }

  [[nodiscard]] Index size() const { return std::ssize(steps_); }
  [[nodiscard]] double reach() const { return reach_; }
  [[nodiscard]] double last_coupling() const { return steps_.empty() ? 0 : steps_.back().coupling; }

  /// The eigenvalue with `index` others above it: Newton's method, kept in a Sturm bracket.
  [[nodiscard]] double eigenvalue(Index index, double guess, double precision) const {
    double low = -reach_;
    double high = reach_;
    double t = std::clamp(guess, low, high);
    for (int turn = 0; turn < 200 && high - low > precision * reach_; ++turn) {
      const auto [above, step] = evaluate(t);
      (above > index ? low : high) = t;
      const bool is_heading_there = above == (step > 0 ? index : index + 1);
      if (is_heading_there && std::abs(step) <= precision * reach_) {
        return t - step;
      }
      t = is_heading_there && low < t - step && t - step < high ? t - step : (low + high) / 2;
    }
    return t;
  }

  /// Sets the unit eigenvector, from its small last entry upwards, and returns its residual.
  double eigenvector(double value, double* z) const {
    double below = 0;
    double squares = z[size() - 1] = 1;
    for (Index j = size() - 1; j > 0; --j) {
      z[j - 1] = ((value - steps_[j].diagonal) * z[j] - below) * steps_[j - 1].reciprocal;
      below = steps_[j - 1].coupling * z[j];
      squares += z[j - 1] * z[j - 1];
    }
    const double scale = 1 / std::sqrt(squares);
    std::for_each_n(z, size(), [&](double& entry) { entry *= scale; });
    return steps_.back().coupling * scale;
  }

 private:
  struct Step {
    double diagonal;
    double coupling;
    double reciprocal;
    double ratio;  ///< Of the coupling before to this one.
  };

  /// How many eigenvalues lie above t, and Newton's step on the characteristic polynomial.
  [[nodiscard]] std::pair<Index, double> evaluate(double t) const {
    double p = 1;
    double older = 0;
    double slope = 0;
    double older_slope = 0;
    Index above = 0;
    for (const Step& step : steps_) {
      const double factor = (t - step.diagonal) * step.reciprocal;
      older_slope =
          std::exchange(slope, factor * slope + (p * step.reciprocal - step.ratio * older_slope));
      older = std::exchange(p, factor * p - step.ratio * older);
      above += std::signbit(p) != std::signbit(older) ? 1 : 0;
    }
    return {above, p / slope};
  }

  std::vector<Step> steps_;
  double reach_ = 0;
};

}  // namespace eigenscape::detail
