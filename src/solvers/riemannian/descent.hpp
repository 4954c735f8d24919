#pragma once

#include "eigenscape/path.hpp"
#include "geometry/brockett.hpp"
#include "solvers/problem.hpp"

namespace eigenscape::detail {

/// Appends a point, in the user's units.
template <Scalar T>
void extend(Path<T>& path, const Problem<T>& problem, ConstBlock<T> X, double cost,
            double gradient_norm) {
  constexpr Index most_entries_kept = 100;  // Larger points are not for drawing.
  path.costs.push_back(cost / std::abs(problem.A.factor()));
  path.gradient_norms.push_back(gradient_norm / std::abs(problem.A.factor()));
  if (problem.space().size * X.cols <= most_entries_kept) {
    path.points.push_back(problem.space().deliver(X));
  }
}

/// What the Riemannian methods share: the current point, its record, and when to stop.
template <Scalar T>
class Descent {
 public:
  Descent(Problem<T>& problem, Tall<T> X, double margin, Path<T>& path)
      : g(problem.A, standard_weights(problem.k)),
        here(g.at(std::move(X))),
        problem_(problem),
        path_(path),
        margin_(margin) {
    note_arrival();
  }

  const Brockett<T> g;
  Point<T> here;

  /// Call this after each move.
  void note_arrival() {
    extend<T>(path_, problem_, here.X, here.cost, here.gradient_norm);
    test_convergence();
    if (excess_ < excess_at_progress_ / 2 || here.cost < cost_at_progress_ - cost_noise()) {
      excess_at_progress_ = std::min(excess_, excess_at_progress_);
      cost_at_progress_ = std::min(here.cost, cost_at_progress_);
      passes_at_progress_ = problem_.budget->passes();
    }
  }

  /// Whether a pass, the one that ends its step, and the closing measurement fit in the budget.
  [[nodiscard]] bool affords_pass() const { return problem_.budget->affords(3 * problem_.k); }

  [[nodiscard]] bool goes_on() const {
    const bool has_stalled = problem_.budget->passes() > 2 * passes_at_progress_ + idle_passes;
    return excess_ > margin_ && !has_stalled && affords_pass();
  }

  /// Z ← P⁻¹U at the current point.
  void precondition(ConstBlock<T> U, Block<T> Z) const {
    std::vector<double> heights(problem_.k);
    for (Index s = 0; s < problem_.k; ++s) {
      heights[s] = std::max(std::real(here.A(s, s)) - extent().lowest, width() / greatest_stretch);
    }
    g.precondition(here, heights, U, Z);
  }

  /// By what factor the residuals must still fall.
  [[nodiscard]] double shortfall() const { return excess_ / margin_; }
  [[nodiscard]] double matrix_norm() const { return problem_.accuracy().norm(); }
  [[nodiscard]] double width() const {
    return std::max(extent().highest - extent().lowest, problem_.accuracy().floor());
  }
  [[nodiscard]] double total_weight() const {
    return static_cast<double>(problem_.k * (problem_.k + 1)) / 2;
  }
  /// Costs that differ by less than this cannot be compared.
  [[nodiscard]] double cost_noise() const {
    return total_weight() * problem_.accuracy().floor() / floor_over_cost_noise;
  }

  /// Whether a column beats one of greater weight.
  [[nodiscard]] bool is_misordered() const {
    for (Index s = 1; s < problem_.k; ++s) {
      const double value = std::real(here.A(s, s));
      if (value > std::real(here.A(s - 1, s - 1)) + problem_.accuracy().allowed(value)) {
        return true;
      }
    }
    return false;
  }

 private:
  /// A descent ends after as many passes without progress as it took before, and these.
  static constexpr Index idle_passes = 200;
  /// The preconditioner lengthens no column by more, since its height is only estimated.
  static constexpr double greatest_stretch = 100;
  /// The cost is half a weighted sum, and the floor errs high.
  static constexpr double floor_over_cost_noise = 4;

  [[nodiscard]] Extent extent() const {
    return problem_.extent.value_or(Extent{-matrix_norm(), matrix_norm()});
  }

  /// Tests the Ritz vectors and not the columns. Rotation within the span is the slowest part of
  /// the descent where values cluster, and the closing Rayleigh–Ritz step does it exactly.
  void test_convergence() {
    const auto [values, Q] = problem_.space().eigensystem_of(here.A);
    problem_.observe(values);
    const Small<T> gram = product(conjugate_transpose(Q), product(here.residual_gram, Q));
    Index converged = 0;
    excess_ = 0;
    for (Index s = 0; s < problem_.k; ++s) {
      const double excess =
          std::sqrt(std::abs(gram(s, s))) / problem_.accuracy().allowed(values[s]);
      excess_ = std::max(excess_, excess);
      converged += excess <= 1 ? 1 : 0;
    }
    problem_.budget->note_step(converged, excess_, false);
  }

  Problem<T>& problem_;
  Path<T>& path_;
  double margin_;
  double excess_ = infinity;
  double excess_at_progress_ = infinity;
  double cost_at_progress_ = infinity;
  Index passes_at_progress_ = 0;
};

}  // namespace eigenscape::detail
