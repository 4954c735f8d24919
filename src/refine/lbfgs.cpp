#include "refine/lbfgs.hpp"

#include <deque>

#include "backend/host.hpp"

namespace eigenscape::detail {
namespace {

/// The two-loop recursion runs on inner products, so that a step reads the history only twice.
/// Column 0 of the history is the gradient; pairs s, y follow.
template <class R>
class Lbfgs {
 public:
  using Function = std::function<double(const R*, R*)>;

  Lbfgs(Index n, const Function& loss, Index width, const LbfgsLimits& limits, Budget& budget)
      : loss_(loss),
        width_(width),
        limits_(limits),
        budget_(budget),
        space_(cpu_space<R>(n)),
        capacity_(n < 100'000 ? 12 : 4),
        history_(space_.allocate(1 + 2 * capacity_)),
        work_(space_.allocate(4)),
        gram_(history_.cols, history_.cols),
        scaling_(limits.first_step) {}

  Refinement run(std::span<R> start) {
    std::ranges::copy(start, x_);
    values_ = {evaluate(x_, history_.data)};
    gram_(0, 0) = space_.inner(history_.columns(0, 1), history_.columns(0, 1))(0, 0);
    const Ending ending = iterate();
    std::copy_n(x_, space_.size, start.begin());
    return {ending, std::sqrt(values_.back()), std::ssize(values_) - 1, "lbfgs"};
  }

 private:
  static constexpr Index window = 5;

  Ending iterate() {
    while (true) {
      const double value = values_.back();
      const double excess = std::sqrt(value) / std::max(limits_.misfit, epsilon<R>);
      budget_.note_step(0, excess, false);
      if (excess <= 1) {
        return Ending::target;
      }
      if (std::ssize(values_) > window &&
          values_.end()[-1 - window] - value <= limits_.flat * value) {
        return Ending::stationary;
      }
      if (std::ssize(values_) > limits_.most_steps) {
        return Ending::slow;
      }
      if (step()) {
        continue;
      }
      if (budget_.has_ended() || pairs_.empty()) {
        return budget_.has_ended() ? Ending::interrupted : Ending::stationary;
      }
      pairs_.clear();
    }
  }

  double evaluate(const R* x, R* gradient) {
    budget_.count_pass(width_);
    return loss_(x, gradient);
  }

  /// The inner product of a column of the history with a combination of them.
  [[nodiscard]] double dot(Index column, const Matrix<double>& combination) const {
    double sum = 0;
    for (Index j = 0; j < used_; ++j) {
      sum += gram_(column, j) * combination(j, 0);
    }
    return sum;
  }

  [[nodiscard]] Matrix<double> direction() const {
    Matrix<double> d(used_, 1);
    d(0, 0) = -1;
    std::vector<double> alpha(used_);
    std::for_each(pairs_.rbegin(), pairs_.rend(), [&](Index s) {
      alpha[s] = dot(s, d) / gram_(s, s + 1);
      d(s + 1, 0) -= alpha[s];
    });
    d = scaled(scaling_, d);
    for (const Index s : pairs_) {
      d(s, 0) += alpha[s] - dot(s + 1, d) / gram_(s, s + 1);
    }
    return d;
  }

  /// Backtracks until Armijo's test passes, and returns whether it has.
  bool step() {
    const Matrix<double> d = direction();
    const double slope = dot(0, d);
    space_.backend->assign_product(work_.columns(2, 1), history_.columns(0, used_), d);
    const R* along = &work_(0, 2);
    double t = 1;
    for (int trial = 0; trial < 12 && slope < 0 && budget_.affords(width_); ++trial) {
      for_entries(
          [&, length = static_cast<R>(t)](Index i) { next_[i] = x_[i] + length * along[i]; });
      const double value = evaluate(next_, &work_(0, 3));
      const double rise = value - values_.back();
      if (rise < 0 && rise <= 1e-4 * t * slope) {
        values_.push_back(value);
        accept();
        return true;
      }
      const double parabola = -slope * t / (2 * (rise - t * slope));
      t *= std::isfinite(parabola) ? std::clamp(parabola, 0.05, 0.5) : 0.05;
    }
    return false;
  }

  /// The first column of a pair that is not in use, or else of the oldest.
  Index free_pair() {
    for (Index s = 1; s < history_.cols; s += 2) {
      if (std::ranges::find(pairs_, s) == pairs_.end()) {
        return s;
      }
    }
    const Index oldest = pairs_.front();
    pairs_.pop_front();
    return oldest;
  }

  void accept() {
    const Index s = free_pair();
    const Index y = s + 1;
    used_ = std::max(used_, y + 1);
    R* gradient = history_.data;
    R* step = &history_(0, s);
    R* change = &history_(0, y);
    const R* fresh = &work_(0, 3);
    for_entries([=, from = x_, to = next_](Index i) {
      step[i] = to[i] - from[i];
      change[i] = fresh[i] - gradient[i];
      gradient[i] = fresh[i];
    });
    std::swap(x_, next_);
    // The recursion never asks for the new step's products with older columns.
    const Matrix<double> products = space_.inner(
        history_.columns(0, used_), View<R>{gradient, space_.size, 2, 1, change - gradient});
    for (Index j = 0; j < used_; ++j) {
      gram_(j, 0) = gram_(0, j) = products(j, 0);
      gram_(j, y) = gram_(y, j) = products(j, 1);
    }
    if (gram_(s, y) > 0 && gram_(y, y) > 0) {
      pairs_.push_back(s);
      scaling_ = gram_(s, y) / gram_(y, y);
    } else {
      scaling_ *= 2;
    }
  }

  template <class Visit>
  void for_entries(Visit visit) const {
    for_rows(Cpu{}, space_.size, 3, [&](Range rows) {
      for (Index i = rows.first; i < rows.last; ++i) {
        visit(i);
      }
    });
  }

  const Function& loss_;
  Index width_;
  const LbfgsLimits& limits_;
  Budget& budget_;
  Space<R> space_;
  Index capacity_;
  Tall<R> history_;
  Tall<R> work_;  ///< Two points, the direction and the newest gradient.
  R* x_ = &work_(0, 0);
  R* next_ = &work_(0, 1);
  Matrix<double> gram_;
  Index used_ = 1;
  std::deque<Index> pairs_;  ///< The columns of their steps, oldest first.
  double scaling_;
  std::vector<double> values_;
};

}  // namespace

template <std::floating_point R>
Refinement lbfgs_on_reals(std::span<R> x, const std::function<double(const R*, R*)>& loss,
                          Index width, const LbfgsLimits& limits, Budget& budget) {
  return Lbfgs<R>(std::ssize(x), loss, width, limits, budget).run(x);
}

#define INSTANTIATE(R)                                                                         \
  template Refinement lbfgs_on_reals(std::span<R>, const std::function<double(const R*, R*)>&, \
                                     Index, const LbfgsLimits&, Budget&);
INSTANTIATE(float)
INSTANTIATE(double)

}  // namespace eigenscape::detail
