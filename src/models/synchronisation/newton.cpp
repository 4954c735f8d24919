#include "models/synchronisation/newton.hpp"

#include <numeric>

#include "core/small.hpp"

namespace eigenscape::detail {
namespace {

/// A step that promises less than this share of the cost is the last.
constexpr double last_gain = 1e-12;
/// Rounding may hide a gain of this share, so a search that fails there is no fault.
constexpr double hidden_gain = 1e-8;
/// Old factors serve on while each step promises less than this share of the one before.
constexpr double quick_convergence = 0.03;
/// The Hessian is M − Λ/(1 + damping). Past the largest damping it is Gauss and Newton's.
constexpr double least_damping = 0.02;
constexpr double first_damping = 0.25;
constexpr double damping_factor = 4;
constexpr double largest_damping = 20;
constexpr double rough_residual = 1e-3;
constexpr double shortest_length = 1e-6;
/// A relaxed point is not isolated, so its Hessian needs this share of its diagonal.
constexpr double relaxed_ridge = 1e-10;

/// Orthonormal rows that complete those of Y. Each is the unit vector that they span least.
std::vector<Vector> complement_of(std::span<const Column> Y, Index d) {
  const Index p = std::ssize(Y);
  Matrix<double> rest = identity<double>(p);
  const auto remove = [&](auto entry) {
    for (Index at = 0; at < p * p; ++at) {
      rest(at % p, at / p) -= entry(at % p) * entry(at / p);
    }
  };
  for (Index a = 0; a < d; ++a) {
    remove([&](Index c) { return Y[c][a]; });
  }
  std::vector<Vector> rows;
  while (std::ssize(rows) < p - d) {
    const Vector lengths = column_norms(rest);
    const Index longest = std::ranges::max_element(lengths) - lengths.begin();
    Vector& row = rows.emplace_back(&rest(0, longest), &rest(0, longest) + p);
    std::ranges::transform(row, row.begin(), [&](double x) { return x / lengths[longest]; });
    remove([&](Index c) { return row[c]; });
  }
  return rows;
}

double inner_of_blocks(std::span<const Column> A, std::span<const Column> B) {
  return std::inner_product(A.begin(), A.end(), B.begin(), 0.0, std::plus{},
                            [](const Column& a, const Column& b) { return inner(a, b); });
}

}  // namespace

Newton::Newton(ChordalCost& cost, Index width)
    : cost_(cost),
      width_(width),
      turns_(cost.d == 2 ? 1 : 3),
      normals_(cost.d * (width - cost.d)),
      count_(turns_ + normals_ + (cost.has_translations ? width : 0)),
      directions_(cost.graph.size() * count_, width),
      multipliers_(cost.graph.size()),
      hessian_(cost.graph, count_),
      system_(hessian_, cost.plan, cost.budget) {}

std::span<Column> Newton::direction(Index node, Index a) { return directions_[node * count_ + a]; }

void Newton::set_directions(const Stack& X, Index node) {
  for (Index c = 0; c < width_; ++c) {
    for (Index a = 0; a < turns_; ++a) {
      // The cross product with an axis. The plane has only the third.
      const Index first = (3 - turns_ + a + 1) % 3;
      const Index second = (first + 1) % 3;
      direction(node, a)[c][first] = -X[node][c][second];
      direction(node, a)[c][second] = X[node][c][first];
    }
    if (cost_.has_translations) {
      direction(node, turns_ + normals_ + c)[c][translation_row] = 1;
    }
  }
  if (normals_ > 0) {
    const std::vector<Vector> rows = complement_of(X[node], cost_.d);
    for (Index a = 0; a < normals_; ++a) {
      for (Index c = 0; c < width_; ++c) {
        direction(node, turns_ + a)[c][a % cost_.d] = rows[a / cost_.d][c];
      }
    }
  }
}

Vector Newton::along_directions(const Stack& V) {
  Vector parts(V.size() * count_);
  for (Index node = 0; node < V.size(); ++node) {
    for (Index a = 0; a < count_; ++a) {
      parts[node * count_ + a] = inner_of_blocks(direction(node, a), V[node]);
    }
  }
  return parts;
}

void Newton::linearise(const Stack& X) {
  cost_.budget.spend(1);
  const Stack MX = cost_.pull(X);
  for (Index node = 0; node < X.size(); ++node) {
    set_directions(X, node);
    multipliers_[node] = symmetric_outer(MX[node], X[node], cost_.d);
  }
  gradient_ = along_directions(MX);
}

/// With this share of the multipliers Λ.
void Newton::fill_hessian(double share) {
  std::vector<Column> image(width_);
  const auto project = [&](Index i, const Frame& S, Index j, auto store) {
    for (Index b = 0; b < count_; ++b) {
      std::ranges::transform(direction(j, b), image.begin(),
                             [&](const Column& x) { return times(S, x); });
      for (Index a = 0; a < count_; ++a) {
        store(a, b, inner_of_blocks(direction(i, a), image));
      }
    }
  };
  for (Index node = 0; node < cost_.graph.size(); ++node) {
    Frame S = cost_.own_block(node);
    for (Index c = 0; c < cost_.d; ++c) {
      add_to(S[c], -share, multipliers_[node][c]);
    }
    const double raise = node == cost_.anchor() ? 1 : normals_ > 0 ? relaxed_ridge : 0;
    project(node, S, node, [&](Index a, Index b, double value) {
      hessian_.own(node, a, b) = value + (a == b ? raise * std::abs(value) : 0);
    });
  }
  for (Index link = 0; link < std::ssize(cost_.graph.links()); ++link) {
    const auto [i, j] = cost_.graph.links()[link];
    project(i, cost_.link_block(link), j,
            [&](Index a, Index b, double value) { hessian_.set_link(link, a, b, value); });
  }
  system_.forget();
}

std::optional<Newton::Step> Newton::solve(double residual) {
  std::optional<Vector> along = system_.solve(gradient_, residual);
  const double gain = along ? dot(*along, gradient_) : -1;
  if (!along || !(gain >= 0 && gain < infinity)) {
    return std::nullopt;
  }
  return Step{*std::move(along), gain};
}

std::optional<Newton::Step> Newton::damped_step(double damping, double residual) {
  for (;; damping = std::max(damping_factor * damping, first_damping)) {
    const bool is_last = damping > largest_damping;
    fill_hessian(is_last ? 0 : 1 / (1 + damping));
    if (std::optional<Step> step = solve(residual)) {
      step->damping = damping;
      return step;
    }
    if (is_last) {
      return std::nullopt;
    }
  }
}

/// Turns are exact, so that a long chain may swing far in one step.
Stack Newton::retracted(const Stack& X, const Vector& along, double length) {
  Stack Y = X;
  for (Index node = 0; node < X.size(); ++node) {
    const double* const own = &along[node * count_];
    Column omega{};
    for (Index a = 0; a < turns_; ++a) {
      omega[3 - turns_ + a] = -length * own[a];
    }
    const Frame R = turn_by(omega);
    for (Index c = 0; c < width_; ++c) {
      for (Index a = turns_; a < count_; ++a) {
        add_to(Y[node][c], -length * own[a], direction(node, a)[c]);
      }
      Y[node][c] = times(R, Y[node][c]);
    }
    if (normals_ > 0 && !make_polar(Y[node], cost_.d)) {
      std::ranges::copy(X[node], Y[node].begin());
    }
  }
  return Y;
}

Stack Newton::moved(const Stack& X, const Vector& along, double length) {
  Stack Y = retracted(X, along, length);
  cost_.place_translations(Y);
  return Y;
}

double Newton::search_line(Stack& X, const Step& step, double& value, double shortest) {
  constexpr double sufficient_gain = 0.05;
  for (double length = 1; length >= shortest; length /= 2) {
    cost_.budget.spend(1);
    Stack Y = moved(X, step.along, length);
    if (const double found = cost_.value(Y); found < value - sufficient_gain * length * step.gain) {
      X = std::move(Y);
      value = found;
      return length;
    }
  }
  return 0;
}

void Newton::improve(Stack& X, Refinement& progress) {
  constexpr double shortest = 1e-2;
  cost_.place_translations(X);
  linearise(X);
  if (const std::optional<Step> step = damped_step(infinity, rough_residual)) {
    double value = cost_.value(X);
    search_line(X, *step, value, shortest);
  }
  ++progress.iterations;
  cost_.budget.note_step(0, infinity, false);
}

void Newton::sample(const Stack& X, Index count, std::uint64_t seed,
                    const std::function<void(const Stack&, double)>& visit) {
  constexpr double largest_turn = 1e-5;
  linearise(X);
  fill_hessian(0);
  for (Index number = 0; number < count; ++number) {
    const Stack force = cost_.random_pull(width_, {{seed, Stream::refinement}, number});
    if (const std::optional<Vector> along =
            system_.solve(along_directions(force), rough_residual)) {
      double turn = std::numeric_limits<double>::min();
      for (Index at = 0; at < std::ssize(*along); ++at) {
        turn = std::max(turn, at % count_ < turns_ ? std::abs((*along)[at]) : 0);
      }
      visit(retracted(X, *along, largest_turn / turn), largest_turn / turn);
    }
  }
}

bool Newton::minimise(Stack& X, Index most_steps, Refinement& progress) {
  constexpr double residual = 1e-6;
  const double noise = std::pow(4 * epsilon<double>, 2) * cost_.size_of_terms(X);
  double value = cost_.value(X);
  bool may_reuse = false;
  double damping = 0;
  double last_promise = infinity;
  for (Index turn = 0; turn < most_steps; ++turn) {
    linearise(X);
    std::optional<Step> step = may_reuse && system_.has_factors() ? solve(residual) : std::nullopt;
    const bool is_stale = step && step->gain < quick_convergence * last_promise;
    // A start is seldom near enough for Newton's Hessian to be definite.
    const bool is_plain = turn == 0 && normals_ == 0;
    step = is_stale ? step : damped_step(is_plain ? infinity : damping, residual);
    if (!step) {
      return false;
    }
    damping = is_plain || is_stale ? damping : step->damping;
    ++progress.iterations;
    const double enough = last_gain * value + noise;
    cost_.budget.note_step(0, enough > 0 ? step->gain / enough : 0, false);
    if (step->gain <= enough) {
      // The cost is too flat to show this gain, but the point still gets digits from it.
      if (Stack Y = moved(X, step->along, 1); cost_.value(Y) <= value + enough) {
        X = std::move(Y);
      }
      return true;
    }
    const double length = search_line(X, *step, value, is_stale ? 1 : shortest_length);
    if (length == 0 && !is_stale) {
      return step->gain <= hidden_gain * value + noise / std::sqrt(epsilon<double>);
    }
    may_reuse = length == 1 && normals_ == 0;
    last_promise = step->gain;
    if (length == 1) {
      damping = damping > least_damping ? damping / damping_factor : 0;
    }
  }
  return false;
}

}  // namespace eigenscape::detail
