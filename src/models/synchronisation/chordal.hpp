#pragma once

#include "core/random.hpp"
#include "estimate/linear_system.hpp"
#include "models/synchronisation/component.hpp"
#include "models/synchronisation/frames.hpp"

namespace eigenscape::detail {

/// Zero if there are none.
inline double quantile_of(Vector values, double share) {
  const auto at = values.begin() + static_cast<Index>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, at);
  return values.empty() ? 0 : *at;
}

/// The cost Σ ‖W^½ (Xⱼ − T Xᵢ)‖² = tr(XᵀMX), where T is an edge's transposed measurement and W has
/// its weights (Rosen, Carlone, Bandeira and Leonard 2019).
class ChordalCost {
 public:
  ChordalCost(const Component& part, Budget& job_budget);
  ChordalCost(const ChordalCost&) = delete;
  ChordalCost& operator=(const ChordalCost&) = delete;
  ~ChordalCost() = default;

  /// Each edge counts this share of its weight from now on. The graph must stay connected.
  void reweigh(const Vector& shares);

  /// A column of Xⱼ − T Xᵢ.
  [[nodiscard]] Column gap(const Stack& X, Index link, Index column) const;
  /// Each edge's cost at its full weight.
  [[nodiscard]] Vector residuals(const Stack& X) const;
  [[nodiscard]] double residual(const Stack& X, Index link) const {
    return cost_of(X, link, full_weights_[link]);
  }
  [[nodiscard]] double value(const Stack& X) const;
  /// Of any edge that counts: in radians, or as a share of the median translation.
  [[nodiscard]] double largest_misfit(const Stack& X) const;
  /// MX. It is summed from the residuals, so it is accurate however small they are.
  [[nodiscard]] Stack pull(const Stack& X) const;
  /// The same for random residuals. Each column has the covariance M.
  [[nodiscard]] Stack random_pull(Index width, RandomColumn signs) const;
  /// Σ Mᵣᵣ‖row r of X‖², the size of the terms that cancel in tr(XᵀMX).
  [[nodiscard]] double size_of_terms(const Stack& X) const;
  /// Moves one end of an edge to where the other would have it.
  void follow(Stack& X, Index node, Index link) const;
  /// Makes the translations the best for these rotations.
  void place_translations(Stack& X);

  /// The block of M at a link's first and second node.
  [[nodiscard]] Frame link_block(Index link) const;
  [[nodiscard]] const Frame& own_block(Index node) const { return own_[node]; }
  [[nodiscard]] double rotation_weight(Index link) const { return weights_[link][0]; }
  [[nodiscard]] const Column& full_weight(Index link) const { return full_weights_[link]; }
  /// The node that is tied down, since only relative motions cost anything.
  [[nodiscard]] Index anchor() const { return anchor_; }

  const LinkGraph& graph;
  const Index d;
  const bool has_translations;
  Budget& budget;
  SystemPlan plan;

 private:
  template <class Force>
  [[nodiscard]] Stack gather(Index width, Force force) const;
  [[nodiscard]] double cost_of(const Stack& X, Index link, const Column& weight) const;
  [[nodiscard]] Vector costs(const Stack& X, const std::vector<Column>& weights) const;

  std::vector<Frame> motions_;
  std::vector<Column> full_weights_;
  std::vector<Column> weights_;
  std::vector<Frame> own_;
  Index anchor_ = 0;
  LinkMatrix laplacian_;  ///< Of the translations.
  LinearSystem translations_;
};

}  // namespace eigenscape::detail
