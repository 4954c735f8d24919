#include "models/synchronisation/chordal.hpp"

#include <numbers>
#include <numeric>

namespace eigenscape::detail {
namespace {

/// The certificate's products rest on this solve.
constexpr double translation_residual = 1e-12;

Frame motion_of(const Component& part, Index link, Index d) {
  Frame T{};
  if (part.group == Group::angle) {
    T = turn_by({0, 0, -std::remainder(part.relative(link, 0), 2 * std::numbers::pi)});
    T[2] = T[translation_row] = {};
    return T;
  }
  const bool is_pose = part.group == Group::pose;
  const Index side = is_pose ? d + 1 : d;
  for (Index a = 0; a < d; ++a) {
    for (Index b = 0; b < side; ++b) {
      T[a][b < d ? b : translation_row] = part.relative(link, a * side + b);
    }
  }
  T[translation_row][translation_row] = is_pose ? 1 : 0;
  return T;
}

}  // namespace

ChordalCost::ChordalCost(const Component& part, Budget& job_budget)
    : graph(part.graph),
      d(dimension_of(part.group, part.width())),
      has_translations(part.group == Group::pose),
      budget(job_budget),
      plan(graph, Forest(graph).depth),
      laplacian_(graph, 1),
      translations_(laplacian_, plan, budget) {
  for (Index link = 0; link < std::ssize(part.rows); ++link) {
    motions_.push_back(motion_of(part, link, d));
    // A chord is half as long, in squares, as the difference of two matrices.
    const double kappa = part.weights[link].rotation * (part.group == Group::angle ? 0.5 : 1);
    const double tau = has_translations ? part.weights[link].translation : 0;
    full_weights_.push_back({kappa, kappa, d == 3 ? kappa : 0, tau});
  }
  reweigh(Vector(motions_.size(), 1));
}

void ChordalCost::reweigh(const Vector& shares) {
  weights_.assign(motions_.size(), {});
  own_.assign(graph.size(), {});
  for (Index link = 0; link < std::ssize(motions_); ++link) {
    const auto [i, j] = graph.links()[link];
    Column& w = weights_[link];
    add_to(w, shares[link], full_weights_[link]);
    for (Index c = 0; c < 4; ++c) {
      add_to(own_[i][c], 1, transpose_times(motions_[link], weighted(w, motions_[link][c])));
      own_[j][c][c] += w[c];
    }
    laplacian_.set_link(link, 0, 0, -w[translation_row]);
  }
  const Index row = has_translations ? translation_row : 0;
  anchor_ = std::ranges::max_element(own_, {}, [&](const Frame& M) { return M[row][row]; }) -
            own_.begin();
  for (Index node = 0; node < graph.size(); ++node) {
    laplacian_.own(node) = own_[node][row][row] * (node == anchor_ ? 2 : 1);
  }
  translations_.forget();
}

Column ChordalCost::gap(const Stack& X, Index link, Index column) const {
  const auto [i, j] = graph.links()[link];
  // Far from the origin, the positions must cancel before anything small is added.
  Column from = X[i][column];
  Column to = X[j][column];
  to[translation_row] -= std::exchange(from[translation_row], 0);
  add_to(to, -1, times(motions_[link], from));
  return to;
}

double ChordalCost::cost_of(const Stack& X, Index link, const Column& weight) const {
  double sum = 0;
  for (Index c = 0; c < X.width; ++c) {
    const Column off = gap(X, link, c);
    sum += inner(off, weighted(weight, off));
  }
  return sum;
}

Vector ChordalCost::costs(const Stack& X, const std::vector<Column>& weights) const {
  Vector each(motions_.size());
  for (Index link = 0; link < std::ssize(each); ++link) {
    each[link] = cost_of(X, link, weights[link]);
  }
  return each;
}

Vector ChordalCost::residuals(const Stack& X) const { return costs(X, full_weights_); }

double ChordalCost::value(const Stack& X) const {
  const Vector each = costs(X, weights_);
  return std::reduce(each.begin(), each.end());
}

double ChordalCost::largest_misfit(const Stack& X) const {
  Vector lengths;
  for (const Frame& T : motions_) {
    if (const double length = std::hypot(T[0][3], T[1][3], T[2][3]); length > 0) {
      lengths.push_back(length);
    }
  }
  const double per_square = lengths.empty() ? 0 : std::pow(quantile_of(lengths, 0.5), -2);
  std::vector<Column> units;
  for (const Column& w : weights_) {
    const double turn = w[0] > 0 ? 0.5 : 0;
    units.push_back({turn, turn, turn, w[translation_row] > 0 ? per_square : 0});
  }
  return std::sqrt(std::ranges::max(costs(X, units)));
}

template <class Force>
Stack ChordalCost::gather(Index width, Force force) const {
  Stack sums(graph.size(), width);
  for (Index link = 0; link < std::ssize(motions_); ++link) {
    const auto [i, j] = graph.links()[link];
    for (Index c = 0; c < width; ++c) {
      const Column own = force(link, c);
      add_to(sums[j][c], 1, own);
      add_to(sums[i][c], -1, transpose_times(motions_[link], own));
    }
  }
  return sums;
}

Stack ChordalCost::pull(const Stack& X) const {
  return gather(X.width,
                [&](Index link, Index c) { return weighted(weights_[link], gap(X, link, c)); });
}

Stack ChordalCost::random_pull(Index width, RandomColumn signs) const {
  Index next = 0;
  return gather(width, [&](Index link, Index /*c*/) {
    Column force = weights_[link];
    for (double& entry : force) {
      entry = std::copysign(std::sqrt(entry), signs.at<double>(next++));
    }
    return force;
  });
}

double ChordalCost::size_of_terms(const Stack& X) const {
  Vector each(graph.size());
  for (Index node = 0; node < graph.size(); ++node) {
    const Frame& M = own_[node];
    for (const Column& x : X[node]) {
      each[node] += inner(x, weighted({M[0][0], M[1][1], M[2][2], M[3][3]}, x));
    }
  }
  return std::reduce(each.begin(), each.end());
}

void ChordalCost::follow(Stack& X, Index node, Index link) const {
  const auto [i, j] = graph.links()[link];
  for (Index c = 0; c < X.width; ++c) {
    if (node == j) {
      X[j][c] = times(motions_[link], X[i][c]);
    } else {
      X[i][c] = transpose_times(motions_[link], weighted({1, 1, 1, 0}, X[j][c]));
      X[i][c][translation_row] = gap(X, link, c)[translation_row];
    }
  }
  make_polar(X[node], d);
}

void ChordalCost::place_translations(Stack& X) {
  if (!has_translations) {
    return;
  }
  const Stack MX = pull(X);
  Vector forces(graph.size());
  for (Index c = 0; c < X.width; ++c) {
    for (Index node = 0; node < graph.size(); ++node) {
      forces[node] = MX[node][c][translation_row];
    }
    // Newton's method moves the translations too, so it can do without this solve.
    const Vector moves =
        translations_.solve(forces, translation_residual).value_or(Vector(graph.size()));
    const double origin = X[anchor_][c][translation_row] - moves[anchor_];
    for (Index node = 0; node < graph.size(); ++node) {
      X[node][c][translation_row] -= moves[node] + origin;
    }
  }
}

Frame ChordalCost::link_block(Index link) const {
  Frame block{};
  for (Index b = 0; b < 4; ++b) {
    for (Index a = 0; a < 4; ++a) {
      block[b][a] = -motions_[link][a][b] * weights_[link][b];
    }
  }
  return block;
}

}  // namespace eigenscape::detail
