#pragma once

#include "models/synchronisation/chordal.hpp"

namespace eigenscape::detail {

/// Damped Riemannian Newton steps, on blocks with orthonormal rows. After each, the translations
/// are made the best for the rotations.
class Newton {
 public:
  Newton(ChordalCost& cost, Index width);
  Newton(const Newton&) = delete;
  Newton& operator=(const Newton&) = delete;
  ~Newton() = default;

  /// Takes up to so many steps, and says whether X is stationary. X is valid at every moment.
  bool minimise(Stack& X, Index most_steps, Refinement& progress);
  /// One Gauss–Newton step, for weights that are about to change again.
  void improve(Stack& X, Refinement& progress);
  /// Calls visit(Y, length) for draws Y of X + length · δ, where δ has the inverse of Gauss and
  /// Newton's Hessian as its covariance, and the length is tiny.
  void sample(const Stack& X, Index count, std::uint64_t seed,
              const std::function<void(const Stack&, double)>& visit);

 private:
  struct Step {
    Vector along;
    double gain = 0;  ///< As the quadratic model predicts it.
    double damping = 0;
  };

  [[nodiscard]] std::span<Column> direction(Index node, Index a);
  void set_directions(const Stack& X, Index node);
  [[nodiscard]] Vector along_directions(const Stack& V);
  void linearise(const Stack& X);
  void fill_hessian(double share);
  std::optional<Step> solve(double residual);
  /// With the least damping from this on that makes the Hessian definite.
  std::optional<Step> damped_step(double damping, double residual);
  [[nodiscard]] Stack retracted(const Stack& X, const Vector& along, double length);
  /// With the best translations.
  [[nodiscard]] Stack moved(const Stack& X, const Vector& along, double length);
  /// Returns the length that lowered the value, or 0.
  double search_line(Stack& X, const Step& step, double& value, double shortest);

  ChordalCost& cost_;
  Index width_;
  Index turns_;    ///< The directions of each node: within its rows' span,
  Index normals_;  ///< then out of it,
  Index count_;    ///< and with its translation.
  Stack directions_;
  std::vector<Frame> multipliers_;
  Vector gradient_;  ///< Half of it, as the Hessian is.
  LinkMatrix hessian_;
  LinearSystem system_;
};

}  // namespace eigenscape::detail
