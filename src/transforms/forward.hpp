#pragma once

#include "transforms/pencil_transform.hpp"

namespace eigenscape::detail {

/// A transform whose operator has the pencil's own eigenvalues. It is measured once, and may then
/// be aimed at either end.
template <Scalar T>
class Forward : public PencilTransform<T> {
 public:
  [[nodiscard]] const Measured<T>& unranked() const { return B_; }

  /// With `seeks_digits`, a value far below the norm must be accurate to its own size.
  const Target<T>& aim(Ranking ranking, bool seeks_digits) {
    this->set_target(B_, {}, ranking, seeks_digits ? to_own_size<T>(tolerance_) : tolerance_);
    this->target_.is_opaque =
        this->pencil_.is_operator() && !this->pencil_.matrix().map->hints().is_accurate;
    return this->target_;
  }

  /// Every value, in the order of their sizes.
  const Target<T>& aim_at_all() {
    const Demand demand{this->pencil_.setting().demand.tol};
    return this->target_ = {B_, B_.map->domain().size, Which::magnitude,
                            to_own_size<T>(forgiving<T>(demand))};
  }

 protected:
  Forward(const Pencil<T>& pencil, Measured<T> B, Tolerance tolerance)
      : PencilTransform<T>(pencil), B_(std::move(B)), tolerance_(tolerance) {}

 private:
  Measured<T> B_;
  Tolerance tolerance_;
};

}  // namespace eigenscape::detail
