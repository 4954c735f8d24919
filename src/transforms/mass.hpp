#pragma once

#include "operators/affine_map.hpp"
#include "operators/function_map.hpp"
#include "solvers/minres.hpp"
#include "transforms/allowance.hpp"
#include "transforms/definiteness.hpp"
#include "transforms/plain.hpp"

namespace eigenscape::detail {

/// R⁻¹AR⁻ᴴ, where M = RRᴴ. Without that root it is M⁻¹A, which is Hermitian in the inner product of
/// M.
template <Scalar T>
class Mass final : public Forward<T> {
 public:
  explicit Mass(const Pencil<T>& pencil)
      : Forward<T>(pencil, measure(reduced(pencil), pencil.setting().seed, pencil.budget()),
                   tolerance_for(pencil)) {}

  [[nodiscard]] Solution<T> back(Solution<T> solution) const override {
    solution.vectors = this->pencil_.from_working(solution.vectors);
    Tall<T>& escapes = solution.findings.judgement.escapes;
    escapes = this->pencil_.from_working(escapes);
    allow_for_factors<T>(this->pencil_, {}, solution);
    return in_users_units(this->pencil_, std::move(solution));
  }

 private:
  static MapPointer<T> reduced(const Pencil<T>& pencil) {
    const Space<T>& space = pencil.space();
    const MapPointer<T> A = pencil.matrix().map;
    if (!pencil.lacks_root()) {
      return product_map(space, pencil.root(Action::solve_root),
                         product_map(space, A, pencil.root(Action::solve_root_adjoint)));
    }
    const auto& setting = pencil.setting();
    const MapPointer<T> inverse =
        setting.mass_inverse
            ? affine(1 / pencil.mass_scale(), setting.mass_inverse)
            : iterative_inverse(pencil.mass(), inner_share * setting.demand.tol, pencil.budget());
    return product_map(space, inverse, A);
  }

  static Tolerance tolerance_for(const Pencil<T>& pencil) {
    Tolerance tolerance = forgiving<T>(pencil.setting().demand);
    tolerance.is_exact = !pencil.lacks_root();
    return tolerance;
  }
};

/// The one that suits the pencil.
template <Scalar T>
std::shared_ptr<Forward<T>> forward_transform(const Pencil<T>& pencil) {
  if (pencil.has_mass()) {
    return std::make_shared<Mass<T>>(pencil);
  }
  return std::make_shared<Plain<T>>(pencil);
}

/// An operator whose spectrum resembles the pencil's. A lumped mass stands in for a dear root.
template <Scalar T>
Measured<T> rough_forward(const Pencil<T>& pencil) {
  return pencil.defers_root() ? measure(balanced_by(pencil.matrix().map, pencil.mass_row_sizes()),
                                        pencil.setting().seed, pencil.budget())
                              : forward_transform(pencil)->unranked();
}

}  // namespace eigenscape::detail
