#include "models/cp/descent.hpp"

#include "models/cp/normal.hpp"

namespace eigenscape::detail {
namespace {

/// The ratio of the components' squares to the model's from which they count as cancelling.
constexpr double cancelling = 3;

class CpSquares final : public LeastSquares {
 public:
  CpSquares(CpCost& cost, Vector& x, const CpGoal& goal)
      : cost_(cost),
        x_(x),
        is_nonnegative_(goal.is_nonnegative),
        diverging_(goal.diverging),
        ridge_(goal.ridge *
               std::pow(cost.seen.squares, 1 - 1 / static_cast<double>(cost.seen.axes()))) {}

  double cost() override {
    cost_.layout.balance(x_);
    return penalised(x_, gradient_);
  }

  Trial try_step(double damping) override {
    if (!normal_) {
      normal_.emplace(cost_, x_);
    }
    const Vector step = bounded_step(ridge_ + damping * normal_->typical());
    Vector image;
    normal_->multiply(step, image);
    const double promised = -2 * dot(gradient_, step) - dot(step, image) - ridge_ * dot(step, step);
    trial_ = x_;
    update(trial_, 1, step);
    // A model that overflows would look like holes.
    constexpr double largest_squares = 1e30;
    if (!(dot(trial_, trial_) < largest_squares)) {
      return {};
    }
    cost_.layout.balance(trial_);
    return {penalised(trial_, trial_gradient_), promised / cost_.seen.squares};
  }

  void accept() override {
    normal_.reset();
    std::swap(x_, trial_);
    std::swap(gradient_, trial_gradient_);
  }

  [[nodiscard]] bool is_hopeless(Index steps) const override {
    constexpr Index patience = 30;
    if (ridge_ > 0 || steps < patience) {
      return false;
    }
    const Cancellation found(cost_.layout.grams(x_));
    return found.exceeds(diverging_) ||
           cost_.seen.is_outgrown_by(found.model_squares * cancelling / diverging_);
  }

 private:
  double penalised(const Vector& x, Vector& gradient) {
    const double squares = cost_.evaluate(x, gradient);
    update(gradient, ridge_, x);
    return (squares + ridge_ * dot(x, x)) / cost_.seen.squares;
  }

  /// Unknowns that the step would take below zero stop there, and the others are solved for again.
  Vector bounded_step(double shift) {
    constexpr CgLimits limits{1e-2, 100};
    constexpr int most_solves = 3;
    Vector downhill(x_.size());
    update(downhill, -1, gradient_);
    if (!is_nonnegative_) {
      return normal_->solve(downhill, shift, limits).x;
    }
    Vector free(x_.size());
    std::ranges::transform(x_, gradient_, free.begin(),
                           [](double x, double slope) { return x > 0 || slope < 0 ? 1.0 : 0.0; });
    Vector fixed(x_.size());
    for (int solves = 1;; ++solves) {
      Vector pull;
      normal_->multiply(fixed, pull);
      update(pull, 1, downhill, -1);
      Vector step = normal_->solve(std::move(pull), shift, limits, free).x;
      update(step, 1, fixed);
      bool has_stopped = false;
      for (std::size_t p = 0; p < step.size(); ++p) {
        if (step[p] < -x_[p]) {
          step[p] = fixed[p] = -x_[p];
          free[p] = 0;
          has_stopped = true;
        }
      }
      if (!has_stopped || solves == most_solves) {
        return step;
      }
    }
  }

  CpCost& cost_;
  Vector& x_;
  bool is_nonnegative_;
  double diverging_;
  double ridge_;
  Vector gradient_;
  Vector trial_;
  Vector trial_gradient_;
  std::optional<CpNormal> normal_;
};

/// A few rounds of exact steps along one unknown at a time. None reaches zero, where a whole column
/// would stay.
void solve_nonnegative(const Matrix<double>& G, double* row, double* slope) {
  constexpr int rounds = 3;
  constexpr double least_kept = 1e-3;
  for (int round = 0; round < rounds; ++round) {
    for (Index r = 0; r < G.rows(); ++r) {
      const double step = std::max(-slope[r] / G(r, r), (least_kept - 1) * row[r]);
      row[r] += step;
      for (Index s = 0; s < G.rows(); ++s) {
        slope[s] += step * G(s, r);
      }
    }
  }
}

}  // namespace

Refinement descend_on_factors(CpCost& cost, Vector& x, const CpGoal& goal,
                              const MarquardtLimits& limits) {
  CpSquares problem(cost, x, goal);
  return levenberg_marquardt(problem, limits, cost.budget);
}

void alternate_factors(CpCost& cost, Vector& x, double ridge, bool is_nonnegative) {
  // It keeps the step finite where components coincide.
  constexpr double damping = 1e-9;
  const CpLayout& layout = cost.layout;
  Vector gradient;
  for (Index n = 0; n < layout.axes(); ++n) {
    cost.evaluate(x, gradient);
    std::vector<Matrix<double>> blocks = row_blocks(cost, x, n);
    Vector means(layout.rank);
    for (const Matrix<double>& G : blocks) {
      for (Index r = 0; r < layout.rank; ++r) {
        means[r] += G(r, r) / static_cast<double>(blocks.size());
      }
    }
    std::optional<Matrix<double>> root;
    for (Index i = 0; i < layout.shape[n]; ++i) {
      Matrix<double>& G = blocks[blocks.size() > 1 ? i : 0];
      if (i < std::ssize(blocks)) {
        for (Index r = 0; r < layout.rank; ++r) {
          G(r, r) += (ridge + damping) * means[r] + std::numeric_limits<double>::min();
        }
        root = cholesky(G);
      }
      double* row = &layout.factor(x, n)(i, 0);
      double* slope = &layout.factor(gradient, n)(i, 0);
      for (Index r = 0; r < layout.rank; ++r) {
        slope[r] += ridge * means[r] * row[r];
      }
      if (root && is_nonnegative && cost.seen.slice_counts[n][i] > 0) {
        solve_nonnegative(G, row, slope);
      } else if (root && cost.seen.slice_counts[n][i] > 0) {
        cholesky_solve(*root, slope);
        std::transform(row, row + layout.rank, slope, row, std::minus{});
      }
    }
  }
  layout.balance(x);
}

bool is_degenerate(const CpCost& cost, const Vector& x) {
  const Cancellation found(cost.layout.grams(x));
  return found.exceeds(cancelling) || cost.seen.is_outgrown_by(found.model_squares);
}

}  // namespace eigenscape::detail
