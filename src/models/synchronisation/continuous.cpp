// start ─▶ false edges ─▶ Newton ─▶ dual bound, and the staircase of relaxations (Boumal 2015).
#include <numbers>

#include "backend/eigensystem.hpp"
#include "models/synchronisation/connection.hpp"
#include "models/synchronisation/dual.hpp"
#include "models/synchronisation/robust.hpp"

namespace eigenscape::detail {
namespace {

constexpr Index most_newton_steps = 500;
/// A relaxation that is not tight converges slowly, and more steps hardly raise its bound.
constexpr Index most_relaxed_steps = 60;
constexpr Index most_added_columns = 4;

/// X with one more column, along the escape. Nothing if no length of it lowers the cost.
std::optional<Stack> widened(ChordalCost& cost, const Stack& X, const Stack& escape) {
  constexpr double shortest = 1e-6;
  const double before = cost.value(X);
  for (double length = std::sqrt(X.size()); length > shortest; length /= 2) {
    cost.budget.spend(1);
    Stack Y(X.size(), X.width + 1);
    bool is_valid = true;
    for (Index node = 0; node < X.size(); ++node) {
      std::ranges::copy(X[node], Y[node].begin());
      add_to(Y[node].back(), length, escape[node][0]);
      is_valid = is_valid && make_polar(Y[node], cost.d);
    }
    if (is_valid && (cost.place_translations(Y), cost.value(Y) < before)) {
      return Y;
    }
  }
  return std::nullopt;
}

/// The rotations nearest to the d leading directions of a relaxed point.
Stack narrowed(ChordalCost& cost, const Stack& Y) {
  const Index p = Y.width;
  Matrix<double> gram(p, p);
  for (Index node = 0; node < Y.size(); ++node) {
    for (Index at = 0; at < p * p; ++at) {
      gram(at % p, at / p) += inner(weighted({1, 1, 1, 0}, Y[node][at % p]), Y[node][at / p]);
    }
  }
  const Matrix<double> axes = eigensystem(std::move(gram)).vectors;
  Stack X(Y.size(), cost.d);
  for (Index node = 0; node < Y.size(); ++node) {
    for (Index at = 0; at < p * cost.d; ++at) {
      add_to(X[node][at / p], axes(at % p, p - 1 - at / p), Y[node][at % p]);
    }
  }
  round_to_rotations(X);
  cost.place_translations(X);
  return X;
}

/// Raises the bound, and may find a better X.
void climb_staircase(ChordalCost& cost, Newton& newton, Stack& X, DualBound& best,
                     Refinement& progress, std::uint64_t seed) {
  const auto is_closed = [&] { return proof_of(cost, X, best) == Proof::given; };
  for (Stack Y = X; !is_closed();) {
    const DualBound bound = dual_bound(cost, Y, seed);
    best = {std::max(best.value, bound.value), bound.rounding};
    if (is_closed() || !bound.escape || Y.width == cost.d + most_added_columns) {
      return;
    }
    std::optional<Stack> wider = widened(cost, Y, *bound.escape);
    if (!wider) {
      return;
    }
    Y = *std::move(wider);
    Newton(cost, Y.width).minimise(Y, most_relaxed_steps, progress);
    Stack rounded = narrowed(cost, Y);
    newton.minimise(rounded, most_newton_steps, progress);
    if (cost.value(rounded) < cost.value(X)) {
      X = std::move(rounded);
    }
  }
}

/// In the frame of the first node.
Matrix<double> elements_of(const Stack& X, const Component& part) {
  const Index d = X.width;
  const Index side = part.group == Group::pose ? d + 1 : d;
  Matrix<double> elements(X.size(), part.width());
  for (Index node = 0; node < X.size(); ++node) {
    Frame G{};  // By rows.
    for (Index a = 0; a < d; ++a) {
      for (Index c = 0; c < d; ++c) {
        Column x = X[node][c];
        x[translation_row] -= X[0][c][translation_row];
        add_to(G[a], X[0][c][a], x);
      }
      G[a][d] = G[a][translation_row];
    }
    G[d][d] = 1;
    if (part.group == Group::angle) {
      const double angle = std::atan2(G[1][0], G[0][0]);
      elements(node, 0) = angle > -std::numbers::pi ? angle : -angle;
    }
    for (Index at = 0; at < side * side && part.group != Group::angle; ++at) {
      elements(node, at) = G[at / side][at % side];
    }
  }
  return elements;
}

}  // namespace

Solved solve_continuous(const Component& part, Refinement& progress, FitJob& job) {
  ChordalCost cost(part, job.budget());
  Stack X(part.graph.size(), cost.d);
  for (Index at = 0; at < X.size() * cost.d; ++at) {
    X.columns[at][at % cost.d] = 1;
  }
  Solved solved;
  DualBound bound;
  solved.outliers.resize(part.rows.size());
  try {
    job.budget().spend(1);
    std::optional<FalseEdges> doubts;
    if (part.model.robust) {
      doubts.emplace(part, cost);
    }
    solved.spectral = start_from_connection(cost, X, job);
    cost.place_translations(X);
    std::optional<Newton> newton;
    if (job.options().refine) {
      newton.emplace(cost, cost.d);
      if (doubts) {
        solved.outliers = doubts->find(*newton, X, progress, job.options().seed);
      }
      if (!newton->minimise(X, most_newton_steps, progress)) {
        progress.ending = Ending::slow;
      }
    }
    bound = plain_bound(cost, X);
    if (newton && job.options().certify) {
      climb_staircase(cost, *newton, X, bound, progress, job.options().seed);
    }
    solved.proof = proof_of(cost, X, bound);
  } catch (const Interruption&) {
    progress.ending = Ending::interrupted;
  }
  solved.lower_bound = bound.value;
  solved.solution = elements_of(X, part);
  solved.residuals = cost.residuals(X);
  return solved;
}

}  // namespace eigenscape::detail
