// The cost g(X) = −½ tr(XᴴMXD) on the Stiefel manifold, with D = diag(weights).
#pragma once

#include "geometry/stiefel.hpp"
#include "operators/linear_map.hpp"

namespace eigenscape::detail {

/// (r, …, 1), for which the theorems' constants hold.
std::vector<double> standard_weights(Index r);

/// A point with what the cost and its derivatives need: MX = XA + R and XᴴR = 0.
template <Scalar T>
struct Point {
  Tall<T> X;
  Tall<T> R;
  Small<T> A = {};
  Small<T> residual_gram = {};  ///< RᴴR.
  double cost = 0;
  double gradient_norm = 0;
};

/// The cost along the polar retraction of tU, from small matrices alone.
template <Scalar T>
struct Curve {
  std::vector<double> weights;
  Small<T> A;
  Small<T> XMU;  ///< Its Hermitian part.
  Small<T> UMU;
  Small<T> UU;

  [[nodiscard]] double cost(double t) const;
  /// ⟨U, Hess g[U]⟩.
  [[nodiscard]] double curvature() const;
  /// ‖U‖.
  [[nodiscard]] double speed() const;
};

template <Scalar T>
class Brockett {
 public:
  /// M must outlive this. The weights are positive and distinct.
  Brockett(const LinearMap<T>& M, std::vector<double> weights)
      : M_(M), manifold_(M.domain()), weights_(std::move(weights)) {}

  [[nodiscard]] const LinearMap<T>& matrix() const { return M_; }
  [[nodiscard]] const Stiefel<T>& manifold() const { return manifold_; }
  [[nodiscard]] const std::vector<double>& weights() const { return weights_; }
  [[nodiscard]] Tall<T> allocate() const { return M_.domain().allocate(std::ssize(weights_)); }

  /// Takes over the orthonormal X.
  [[nodiscard]] Point<T> at(Tall<T> X) const;
  /// `to` becomes the polar retraction of tU. It may be `from`.
  void move(const Point<T>& from, double t, ConstBlock<T> U, Point<T>& to) const;
  /// The same without a product, where MU is known. Rounding errors add up over such moves.
  void move_along(Point<T>& point, double t, ConstBlock<T> U, ConstBlock<T> MU) const;

  void gradient(const Point<T>& point, Block<T> G) const;
  /// H ← Hess g[U], for a tangent U.
  void hessian(const Point<T>& point, ConstBlock<T> U, Block<T> H) const;
  /// The same where MU is known, but for the closing projection. H may be MU.
  void unprojected_hessian(const Point<T>& point, ConstBlock<T> U, ConstBlock<T> MU,
                           Block<T> H) const;
  [[nodiscard]] Curve<T> curve(const Point<T>& point, ConstBlock<T> U, ConstBlock<T> MU) const;

  /// Z ← P⁻¹U, tangent. P is positive definite on tangents, and holds the Hessian's scale in each
  /// column: its weight, and the height of its value above the spectrum's low end.
  void precondition(const Point<T>& point, const std::vector<double>& heights, ConstBlock<T> U,
                    Block<T> Z) const;

 private:
  /// Completes a point whose R holds MX.
  void split_product(Point<T>& point) const;
  /// The gradient is XS − RD with this skew S.
  [[nodiscard]] Small<T> rotation(const Point<T>& point) const;
  /// V ← −UD.
  void weigh(ConstBlock<T> U, Block<T> V) const;

  const LinearMap<T>& M_;
  Stiefel<T> manifold_;
  std::vector<double> weights_;
};

}  // namespace eigenscape::detail
