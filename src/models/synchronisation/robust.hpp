#pragma once

#include "models/synchronisation/newton.hpp"

namespace eigenscape::detail {

/// Finds false edges by Geman and McClure's weights, whose scale narrows from step to step (Yang,
/// Antonante, Tzoumas and Carlone 2020).
class FalseEdges {
 public:
  explicit FalseEdges(const Component& part);

  /// The share of each edge's weight in the start.
  [[nodiscard]] Vector shares_at_start() const;
  /// Moves X, and returns the edges to drop. The others keep the graph connected.
  std::vector<bool> find(ChordalCost& cost, Newton& newton, Stack& X, Refinement& progress) const;

 private:
  [[nodiscard]] double scale_of_inliers(const Vector& residuals, double scale) const;
  [[nodiscard]] std::vector<bool> beyond(const Vector& residuals, double limit) const;

  const Component& part_;
  Index freedom_;  ///< Of an edge's residual.
  std::optional<double> known_scale_;
  std::vector<bool> is_trusted_;
  std::vector<bool> is_spanned_;  ///< Trusted edges join its ends.
};

}  // namespace eigenscape::detail
