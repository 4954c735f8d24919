#include "models/ranking/likelihood.hpp"

#include <numeric>

namespace eigenscape::detail {
namespace {

// A step's reach is the most that it changes the log odds of a game that is in any doubt.

/// Past these log odds a game has no curvature to speak of.
constexpr double saturated = 100;

/// Within this the curvature changes so little that a whole step surely gains (Bach 2010).
constexpr double safe_reach = 1;
/// A leap could land where the curvature has vanished, so the reach grows only by degrees.
constexpr double first_longest_reach = 8;
constexpr double reach_growth = 4;
/// Such a step leaves an error of about its square.
constexpr double last_reach = 1e-5;
constexpr double last_rough_reach = 1e-2;
/// A solve is as exact as the next step can use, but no rougher than this.
constexpr double roughest_residual = 1e-2;
constexpr double finest_residual = 1e-6;
/// Towards a maximum that is far away, each step adds only 1 to the log odds.
constexpr Index most_steps = 300;
/// Steps that stay long lead to infinity, once they gain only this share of the lightest game or
/// of the coefficient's curvature.
constexpr double vanishing_gain = 1e-13;
constexpr double long_reach = 0.1;
/// Of an item's curvature: a weaker ridge on its whole group would be lost in rounding.
constexpr double weakest_ridge = 1e-7;

}  // namespace

Likelihood::Likelihood(const Games& merged, const Forest& forest, Budget& budget)
    : games(merged),
      groups(forest),
      point(games.items() + games.covariates()),
      hessian(games.pairs, 1, games.covariates()),
      diagonal(games.items()),
      curvatures(games.terms.size()),
      budget_(budget),
      plan_(games.pairs, groups.depth, games.covariates()),
      system_(hessian, plan_, budget) {}

void Likelihood::centre(Vector& x) const {
  Vector sums(groups.sizes.size());
  for (Index i = 0; i < games.items(); ++i) {
    sums[groups.components[i]] += x[i];
  }
  for (Index i = 0; i < games.items(); ++i) {
    const Index group = groups.components[i];
    x[i] -= sums[group] / static_cast<double>(groups.sizes[group]);
  }
}

double Likelihood::cross_entropy(const Vector& x) const {
  return games.sum(x, [&](Index term, double u) {
    const Tally& tally = games.terms[term];
    return tally.games() * surprise(std::abs(u)) + (u > 0 ? tally.lost() * u : -tally.won() * u);
  });
}

double Likelihood::cost(const Vector& x) const {
  const auto scores = std::span(x).first(games.items());
  return cross_entropy(x) +
         ridge / 2 * std::inner_product(scores.begin(), scores.end(), scores.begin(), 0.0);
}

Vector Likelihood::linearise() {
  budget_.spend(1);
  Vector gradient = games.adjoint(point, [&](Index term, double u) {
    const Tally& tally = games.terms[term];
    const auto [p, q] = chances(u);
    curvatures[term] = tally.games() * p * q;
    return tally.lost() * p - tally.won() * q;
  });
  for (Index i = 0; i < games.items(); ++i) {
    gradient[i] += ridge * point[i];
  }
  fill_hessian();
  system_.forget();
  return gradient;
}

void Likelihood::fill_hessian() {
  const Index n = games.items();
  for_rows(Cpu{}, n, 8 * std::ssize(games.terms) / n, [&](Range items) {
    for (Index i = items.first; i < items.last; ++i) {
      double* entry = hessian.beside(i);
      double sum = ridge;
      for (const LinkGraph::End end : games.pairs.around(i)) {
        const double curvature = curvature_of(end.link);
        *entry++ = -curvature;
        sum += curvature;
      }
      diagonal[i] = sum;
    }
  });
  for (Index c = 0; c < games.covariates(); ++c) {
    const Vector border = games.adjoint(
        point, [&](Index term, double /*u*/) { return curvatures[term] * games.z(term)[c]; });
    for (Index row = 0; row < hessian.size(); ++row) {
      hessian.set_border(row, c, border[row]);
    }
  }
  std::vector<Index> stiffest(groups.sizes.size(), -1);
  for (Index i = 0; i < n; ++i) {
    hessian.own(i) = diagonal[i];
    Index& best = stiffest[groups.components[i]];
    best = best < 0 || diagonal[i] > diagonal[best] ? i : best;
  }
  for (const Index i : stiffest) {
    const auto size = static_cast<double>(groups.sizes[groups.components[i]]);
    hessian.own(i) *= ridge * size < weakest_ridge * diagonal[i] ? 2 : 1;
  }
}

std::optional<Vector> Likelihood::solve(Vector b, double residual) {
  return system_.solve(std::move(b), residual);
}

double Likelihood::reach_of(const Vector& step) const {
  double reach = 0;
  games.for_each(step, [&](Index term, Index i, Index j, double change) {
    if (const double size = std::abs(change);
        size > reach && std::abs(games.log_odds(point, term, i, j)) < size + saturated) {
      reach = size;
    }
  });
  return reach;
}

double Likelihood::step_length(const Vector& step, double slope, double reach) {
  constexpr double sufficient_gain = 0.1;
  double length = std::min(1.0, longest_reach_ / reach);
  const double before = reach > safe_reach ? cost(point) : 0;
  for (; length * reach > safe_reach; length /= 2) {
    budget_.spend(1);
    Vector trial = point;
    update(trial, -length, step);
    if (cost(trial) <= before - sufficient_gain * length * slope) {
      break;
    }
  }
  longest_reach_ = std::max(first_longest_reach, reach_growth * length * reach);
  return length;
}

std::optional<Index> Likelihood::runaway(const Vector& step, double slope) const {
  const auto size = [](double change) { return std::abs(change); };
  const auto beta = std::span(step).subspan(games.items());
  const auto fastest = std::ranges::max_element(beta, {}, size);
  if (fastest == beta.end() || size(*fastest) <= long_reach) {
    return std::nullopt;
  }
  const Index c = fastest - beta.begin();
  const double lightest = std::ranges::min(games.terms, {}, &Tally::games).games();
  const double unit = std::max(lightest, hessian.diagonal(games.items() + c));
  return slope < vanishing_gain * unit ? std::optional(c) : std::nullopt;
}

std::optional<Index> Likelihood::minimise(Refinement& progress, bool is_rough) {
  progress.ending = Ending::slow;
  centre(point);
  double reach = infinity;
  longest_reach_ = first_longest_reach;
  for (Index turn = 0; turn < most_steps; ++turn) {
    const Vector gradient = linearise();
    const double residual = std::clamp(reach * reach / 10, finest_residual, roughest_residual);
    std::optional<Vector> step = solve(gradient, residual);
    if (!step) {
      break;
    }
    centre(*step);
    reach = reach_of(*step);
    const double slope = dot(gradient, *step);
    if (!std::isfinite(slope)) {
      break;
    }
    if (const auto c = runaway(*step, slope); c && reach > long_reach) {
      return c;
    }
    update(point, -step_length(*step, slope, reach), *step);
    ++progress.iterations;
    budget_.note_step(0, reach / last_reach, false);
    if (is_rough ? reach <= last_rough_reach
                 : reach <= last_reach && residual < roughest_residual) {
      progress.ending = Ending::stationary;
      break;
    }
  }
  return std::nullopt;
}

}  // namespace eigenscape::detail
