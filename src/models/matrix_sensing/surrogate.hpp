#pragma once

#include "core/budget.hpp"
#include "estimate/low_rank.hpp"
#include "estimate/sampled_surrogate.hpp"
#include "operators/affine_map.hpp"
#include "operators/compositions.hpp"

namespace eigenscape::detail {

/// The matrix whose rows lie end to end.
template <class T>
MatrixRef<T> unfolded(const T* entries, Stacking shape) {
  return {entries, shape.rows, shape.cols, shape.cols, 1};
}

/// gain times that matrix's Hermitian part if M is semidefinite, and otherwise times its dilation.
template <class T>
MapPointer<T> hermitian_of(const T* entries, Stacking shape, double gain) {
  const Operator<T> S(unfolded(entries, shape));
  return shape.is_semidefinite ? symmetrised(S, gain).map() : affine(gain, dilation(S).map());
}

/// That of Qᴴu.
template <class T>
class SensingSurrogate final : public SampledSurrogate<T> {
 public:
  SensingSurrogate(MapPointer<T> Q, const Tall<T>& u, Stacking shape, double gain, Budget& budget)
      : Q_(std::move(Q)),
        u_(u),
        shape_(shape),
        gain_(gain),
        budget_(budget),
        sums_(Q_->domain().allocate(2)) {
    budget.count_pass(1);
    Q_->apply_adjoint(u, sums_.columns(0, 1));
  }

  [[nodiscard]] MapPointer<T> whole() const override {
    return hermitian_of<T>(sums_.data, shape_, gain_);
  }

  [[nodiscard]] MapPointer<T> half(const RandomColumns& signs, Index split, double side) override {
    if (split < first_ || split >= first_ + replicas_.cols) {
      draw_replicas(signs, split);
    }
    const Block<T> sum = sums_.columns(1, 1);
    Q_->backend().copy(sum, sums_.columns(0, 1));
    Q_->backend().add_scaled(sum, replicas_.columns(split - first_, 1), std::vector{side},
                             std::vector{1.0});
    return hermitian_of<T>(sum.data, shape_, gain_);
  }

 private:
  /// Several at a time, since one pass over a stored A serves a block.
  void draw_replicas(const RandomColumns& signs, Index first) {
    const Tall<T> signed_u = Q_->range().allocate(Q_->hints().width > 1 ? 10 : 1);
    for (Index j = 0; j < signed_u.cols; ++j) {
      const RandomColumn draws(signs, first + j);
      for (Index i = 0; i < signed_u.rows; ++i) {
        signed_u(i, j) = draws.at<double>(i) > 0 ? u_(i, 0) : -u_(i, 0);
      }
    }
    first_ = first;
    replicas_ = Q_->domain().allocate(signed_u.cols);
    budget_.count_pass(signed_u.cols);
    Q_->apply_adjoint(signed_u, replicas_);
  }

  MapPointer<T> Q_;
  Tall<T> u_;
  Stacking shape_;
  double gain_;
  Budget& budget_;
  Tall<T> sums_;  ///< Of the whole, and of the latest half.
  Tall<T> replicas_;
  Index first_ = 0;
};

}  // namespace eigenscape::detail
