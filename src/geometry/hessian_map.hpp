#pragma once

#include "geometry/brockett.hpp"

namespace eigenscape::detail {

/// The Hessian at a point as a real symmetric matrix, whose vectors are whole n × r blocks.
/// Normal directions and complex phases would add false zeros; they get the eigenvalue `idle`.
/// It holds a workspace, so only one thread may use it.
template <Scalar T>
class HessianMap final : public LinearMap<Real<T>> {
 public:
  /// g and the point must outlive this.
  HessianMap(const Brockett<T>& g, const Point<T>& point, double idle)
      : LinearMap<Real<T>>(flattened(g), flattened(g)),
        g_(g),
        point_(point),
        idle_(idle),
        tangent_(g.allocate()) {}

  /// Column j of X as a block.
  template <class Number>
  [[nodiscard]] auto as_block(View<Number> X, Index j) const {
    using Element = std::conditional_t<std::is_const_v<Number>, const T, T>;
    return View<Element>{reinterpret_cast<Element*>(X.columns(j, 1).data), point_.X.rows,
                         point_.X.cols};
  }

  void apply(ConstBlock<Real<T>> X, Block<Real<T>> Y) const override {
    const Stiefel<T>& manifold = g_.manifold();
    for (Index j = 0; j < X.cols; ++j) {
      const Block<T> image = as_block(Y, j);
      manifold.backend().copy(tangent_, as_block(X, j));
      const Small<T> C = manifold.idle_part(point_.X, tangent_);
      manifold.backend().subtract_product(tangent_, point_.X, C);
      g_.matrix().apply(tangent_, image);
      g_.unprojected_hessian(point_, tangent_, image, image);
      manifold.backend().subtract_product(
          image, point_.X, combination(1, manifold.idle_part(point_.X, image), -idle_, C));
    }
  }

  [[nodiscard]] Hints hints() const override {
    const double passes = std::ceil(static_cast<double>(point_.X.cols) /
                                    static_cast<double>(g_.matrix().hints().width));
    return {.width = 1,
            .cost = passes * g_.matrix().hints().cost +
                    12 * static_cast<double>(this->domain().local_rows)};
  }

 private:
  static Space<Real<T>> flattened(const Brockett<T>& g) {
    const Space<T>& space = g.manifold().space();
    const Index reals = std::ssize(g.weights()) * (is_complex<T> ? 2 : 1);
    return {space.backend->for_reals(), reals * space.size, reals * space.local_rows,
            reals * space.first_row, space.team};
  }

  const Brockett<T>& g_;
  const Point<T>& point_;
  double idle_;
  Tall<T> tangent_;
};

}  // namespace eigenscape::detail
