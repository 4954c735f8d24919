#include "models/synchronisation/dual.hpp"

#include "backend/host.hpp"
#include "operators/function_map.hpp"

namespace eigenscape::detail {
namespace {

/// Of the cost: a larger gap is not `optimal`.
constexpr double optimal_gap = 1e-5;
/// The share of that gap that the first shift gives away.
constexpr double first_share = 0.1;
/// If that fails, the shifts start again from this share of the mean multiplier.
constexpr double second_share = 1e-3;
constexpr double shift_factor = 30;
/// In roundoffs of the terms that cancel: what the bound allows for, and what it may fall short by.
constexpr double allowed_roundoffs = 2;
constexpr double excused_roundoffs = 20;
/// Those terms grow with the whole map and with its heaviest edge, and may exceed the cost. So
/// rounding excuses only this share of it, unless every measurement is met to so many digits.
constexpr double largest_excuse = 1e-3;
constexpr double close_fit = 1e-4;
/// Of the operator's size: the least error that an iteration can vouch for.
constexpr double iteration_floor = 1e-11;

double roundoff_of(const ChordalCost& cost, const Stack& X) {
  return epsilon<double> * cost.size_of_terms(X);
}

class Dual {
 public:
  Dual(ChordalCost& cost, const Stack& X, std::uint64_t seed)
      : cost_(cost),
        X_(X),
        seed_(seed),
        d_(cost.d),
        rows_(X.size() * d_),
        S_(cost.graph, cost.has_translations ? d_ + 1 : d_),
        system_(S_, cost.plan, cost.budget),
        allowance_(allowed_roundoffs * roundoff_of(cost, X)) {
    const Stack MX = cost.pull(X);
    for (Index node = 0; node < X.size(); ++node) {
      const Frame& L = multipliers_.emplace_back(symmetric_outer(MX[node], X[node], d_));
      trace_ += L[0][0] + L[1][1] + L[2][2];
    }
    trace_ = std::min(trace_, cost.value(X));
    harmless_ = std::max(first_share * optimal_gap * trace_, allowance_) / count();
  }

  DualBound bound() {
    std::optional<DualBound> found;
    if (!system_.prefers_factors()) {
      found = by_iterating();
    }
    if (!found && std::isfinite(system_.steps_worth_factors())) {
      found = by_factors();
    }
    return found ? *std::move(found) : plain_bound(cost_, X_);
  }

 private:
  [[nodiscard]] double count() const { return static_cast<double>(rows_); }
  [[nodiscard]] DualBound bound_for(double least) const {
    return {std::max(0.0, trace_ + count() * std::min(least, 0.0) - allowance_),
            excused_roundoffs / allowed_roundoffs * allowance_};
  }

  [[nodiscard]] Stack as_stack(const double* x) const {
    Stack V(X_.size(), 1);
    for (Index row = 0; row < rows_; ++row) {
      V[row / d_][0][row % d_] = x[row];
    }
    return V;
  }

  /// The certified top of a map, where least(top) is the eigenvalue that it stands for.
  template <class Apply, class Least>
  std::optional<DualBound> from_top(Apply apply, Index k, EigenpairOptions<double> solve,
                                    double enough, Least least) {
    const auto each = [&](ConstBlock<double> V, Block<double> W) {
      for (Index c = 0; c < V.cols; ++c) {
        apply(&V(0, c), &W(0, c));
      }
    };
    solve.seed = seed_;
    const auto limit = static_cast<Index>(enough);
    const Operator<double> A(function_map<double>(cpu_space<double>(rows_), {.width = 1}, each));
    const Eigenpairs<double> top = pairs_for_job(cost_.budget, limit, A, k, solve);
    cost_.budget.spend(1);
    if (!top.certificate || !top.ok()) {
      return std::nullopt;
    }
    DualBound found = bound_for(least(top.values[0] + top.certificate->value_errors[0]));
    if (least(top.values[0]) < -harmless_) {
      found.escape = as_stack(top.vectors.data());
    }
    return found;
  }

  /// On σ − (Q − Λ), whose top values the columns of X nearly give.
  std::optional<DualBound> by_iterating() {
    double sigma = 0;
    Matrix<double> guess(rows_, X_.width);
    for (Index row = 0; row < rows_; ++row) {
      sigma += cost_.own_block(row / d_)[row % d_][row % d_] / count();
      for (Index c = 0; c < X_.width; ++c) {
        guess(row, c) = X_[row / d_][c][row % d_];
      }
    }
    const auto apply = [&](const double* x, double* y) {
      Stack V = as_stack(x);
      cost_.place_translations(V);
      const Stack MV = cost_.pull(V);
      for (Index row = 0; row < rows_; ++row) {
        const Index node = row / d_;
        y[row] = sigma * x[row] - MV[node][0][row % d_] +
                 inner(multipliers_[node][row % d_], V[node][0]);
      }
    };
    // A product with Q takes a solve of some dozen cheaper steps.
    constexpr double cost_with_translations = 4;
    const double worth =
        system_.steps_worth_factors() / (cost_.has_translations ? cost_with_translations : 1);
    const auto most = static_cast<double>(default_budget(rows_, X_.width));
    std::optional<DualBound> found =
        from_top(apply, std::min(X_.width, rows_), {.start = guess}, std::min(worth, most),
                 [&](double top) { return sigma - top; });
    if (found) {
      found->rounding = std::max(found->rounding, iteration_floor * sigma * count());
    }
    const bool is_vague = found && !found->escape && proof_of(cost_, X_, *found) != Proof::given;
    return is_vague && std::isfinite(worth) ? std::nullopt : found;
  }

  /// Whether M − Λ is definite once its rotations' rows are raised by this, and so Q − Λ.
  bool is_definite(double shift) {
    const auto place = [&](Index a) { return a < d_ ? a : translation_row; };
    const Index side = S_.block();
    for (Index node = 0; node < X_.size(); ++node) {
      for (Index at = 0; at < side * side; ++at) {
        const Index a = place(at / side);
        const Index b = place(at % side);
        const double own = cost_.own_block(node)[b][a];
        const double raise = a != b ? 0 : a < d_ ? shift : node == cost_.anchor() ? own : 0;
        S_.own(node, at / side, at % side) = own + (raise - multipliers_[node][b][a]);
      }
    }
    for (Index link = 0; link < std::ssize(cost_.graph.links()); ++link) {
      const Frame block = cost_.link_block(link);
      for (Index a = 0; a < side; ++a) {
        for (Index b = 0; b < side; ++b) {
          S_.set_link(link, a, b, block[place(b)][place(a)]);
        }
      }
    }
    system_.forget();
    cost_.budget.spend(1);
    return system_.factors() != nullptr;
  }

  DualBound by_factors() {
    if (is_definite(harmless_)) {
      return bound_for(-harmless_);
    }
    // Q is semidefinite, so a shift past the largest multiplier must do, but for rounding.
    constexpr Index most_shifts = 12;
    double shift = std::max(shift_factor * harmless_, second_share * trace_ / count());
    for (Index turn = 1; !is_definite(shift); ++turn) {
      if (turn == most_shifts) {
        return plain_bound(cost_, X_);
      }
      shift *= shift_factor;
    }
    Vector whole(S_.size());
    const auto spot = [&](Index row) { return row / d_ * S_.block() + row % d_; };
    const auto apply = [&](const double* x, double* y) {
      std::ranges::fill(whole, 0);
      for (Index row = 0; row < rows_; ++row) {
        whole[spot(row)] = x[row];
      }
      const View<double> column{whole.data(), S_.size(), 1};
      system_.factors()->apply<double>(Action::solve, column, column);
      for (Index row = 0; row < rows_; ++row) {
        y[row] = whole[spot(row)];
      }
    };
    // In the plane, values come in pairs.
    constexpr Index pairs = 2;
    constexpr double enough_products = 3000;
    return from_top(apply, pairs, {.tol = 1e-6}, enough_products,
                    [&](double top) { return 1 / top - shift; })
        .value_or(bound_for(-shift));
  }

  ChordalCost& cost_;
  const Stack& X_;
  std::uint64_t seed_;
  Index d_;
  Index rows_;  ///< Of Q.
  LinkMatrix S_;
  LinearSystem system_;
  double allowance_;
  std::vector<Frame> multipliers_;
  double trace_ = 0;
  double harmless_ = 0;  ///< An eigenvalue this far below zero leaves the point optimal.
};

}  // namespace

DualBound dual_bound(ChordalCost& cost, const Stack& X, std::uint64_t seed) {
  cost.budget.note_step(0, 0, true);
  return Dual(cost, X, seed).bound();
}

DualBound plain_bound(const ChordalCost& cost, const Stack& X) {
  return {0, excused_roundoffs * roundoff_of(cost, X)};
}

Proof proof_of(const ChordalCost& cost, const Stack& X, const DualBound& bound) {
  const double value = cost.value(X);
  const double excess = (1 - optimal_gap) * value - bound.value;
  if (excess > bound.rounding) {
    return Proof::lacking;
  }
  return excess <= largest_excuse * value || cost.largest_misfit(X) <= close_fit
             ? Proof::given
             : Proof::hidden_by_rounding;
}

}  // namespace eigenscape::detail
