#pragma once

#include "models/synchronisation/newton.hpp"

namespace eigenscape::detail {

/// Finds false edges by Geman and McClure's weights (c/(c + r))², whose scale c narrows from step
/// to step (Yang, Antonante, Tzoumas and Carlone 2020). Those weights also shun a true edge whose
/// ends have drifted far apart, so dropped edges come back if they add little to the least cost.
class FalseEdges {
 public:
  /// Weighs the edges for the start.
  FalseEdges(const Component& part, ChordalCost& cost);

  /// Moves X, weighs the edges for good, and returns those that are dropped. The others keep the
  /// graph connected.
  std::vector<bool> find(Newton& newton, Stack& X, Refinement& progress, std::uint64_t seed);

 private:
  /// In scales.
  static constexpr double dropped_beyond = 2;
  /// Stated weights often overstate the noise, and a loose graph bends to meet any edge within
  /// their scale. So the weights work at the first multiple of the scale that is seen. But real
  /// noise has heavy tails, and in the end an edge is kept if it fits within the second.
  static constexpr double usual_tails = 4;
  static constexpr double widest_tails = 100;

  void set_first_scale(Newton& newton, const Stack& X, std::uint64_t seed);
  [[nodiscard]] std::optional<double> seen_scale(const Vector& residuals) const;
  [[nodiscard]] double target_scale(const Vector& residuals) const;
  void settle(Newton& newton, Stack& X, Refinement& progress);
  [[nodiscard]] std::vector<bool> beyond_scale(const Vector& residuals) const;
  void keep_only(const std::vector<bool>& is_dropped, Stack& X);
  void move_to_suit(const std::vector<bool>& is_dropped, Newton& newton, Stack& X,
                    Refinement& progress);
  /// Both return whether any came back, and then move X to suit it.
  bool recall(std::vector<bool>& is_dropped, Newton& newton, Stack& X, Refinement& progress,
              std::uint64_t seed);
  bool recall_if_seconded(Index link, std::vector<bool>& is_dropped, Newton& newton, Stack& X,
                          Refinement& progress);

  const Component& part_;
  ChordalCost& cost_;
  Index freedom_;  ///< Of an edge's residual.
  std::vector<bool> is_trusted_;
  bool is_spanned_ = false;  ///< The trusted edges alone connect the graph.
  std::optional<double> stated_scale_;
  double usual_weight_ = 0;
  double scale_ = 0;
  bool has_narrowed_ = false;
  std::vector<int> recalls_;
};

}  // namespace eigenscape::detail
