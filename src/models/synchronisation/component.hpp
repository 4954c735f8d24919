// One connected component: what a group's method is given, and what it gives back.
#pragma once

#include "eigenscape/synchronisation.hpp"
#include "estimate/fit_job.hpp"
#include "estimate/links.hpp"

namespace eigenscape::detail {

/// A group other than the poses has only the first.
struct EdgeWeight {
  double rotation = 1;
  double translation = 1;

  [[nodiscard]] bool is_whole() const { return rotation > 0 && translation > 0; }
};

struct Component {
  const Edges& edges;
  Group group;
  const SynchronisationOptions& model;
  double unit;  ///< What the weights were divided by.
  LinkGraph graph;
  std::vector<Index> rows;  ///< Of each link, among the edges.
  std::vector<EdgeWeight> weights;

  [[nodiscard]] Index width() const { return edges.relative.cols; }
  [[nodiscard]] double relative(Index link, Index at) const {
    return edges.relative(rows[link], at);
  }
};

/// From the best case to the worst.
enum class Proof { given, hidden_by_rounding, lacking };

/// Costs are in the component's unit.
struct Solved {
  Matrix<double> solution;
  std::vector<double> residuals;
  std::vector<bool> outliers;
  std::vector<double> margins;
  double lower_bound = 0;
  Proof proof = Proof::lacking;
  decltype(Synchronisation::spectral) spectral;
};

inline bool is_discrete(Group group) {
  return group == Group::cyclic || group == Group::permutation;
}

/// Of the space that a continuous group turns, or 0 if no element has so many numbers.
inline Index dimension_of(Group group, Index width) {
  for (const Index d : {2, 3}) {
    const Index side = group == Group::angle ? 1 : group == Group::pose ? d + 1 : d;
    if (side * side == width) {
      return d;
    }
  }
  return 0;
}

// Both return what they have when the budget ends.
Solved solve_continuous(const Component& part, Refinement& progress, FitJob& job);
Solved solve_discrete(const Component& part, Refinement& progress, FitJob& job);

}  // namespace eigenscape::detail
