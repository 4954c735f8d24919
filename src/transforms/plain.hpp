#pragma once

#include "transforms/forward.hpp"

namespace eigenscape::detail {

/// A itself, scaled by a power of two.
template <Scalar T>
class Plain final : public Forward<T> {
 public:
  explicit Plain(const Pencil<T>& pencil)
      : Forward<T>(pencil, pencil.matrix(), tolerance_for(pencil.setting().demand)) {}

  [[nodiscard]] Solution<T> back(Solution<T> solution) const override {
    if (solution.hides_residuals) {
      restate_residuals(solution);
    }
    return in_users_units(this->pencil_, std::move(solution));
  }

 private:
  /// Who asks for all that rounding allows gets what the products allow.
  static Tolerance tolerance_for(const Demand& demand) {
    return demand.takes_noisy_products || demand.tol == 0 ? forgiving<T>(demand)
                                                          : Tolerance{demand.tol};
  }

  /// Deflation has hidden the part of each residual that lies along the larger vectors.
  void restate_residuals(Solution<T>& solution) const {
    const Pencil<T>& pencil = this->pencil_;
    const std::vector<double> residuals =
        pencil.plain_space().norms(pencil.residuals(solution.vectors, solution.eigenvalues()));
    for (Index i = 0; i < solution.findings.count(); ++i) {
      solution.findings.pairs[i].stated_residual = residuals[i];
    }
  }
};

}  // namespace eigenscape::detail
