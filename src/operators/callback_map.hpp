#pragma once

#include "core/text.hpp"
#include "eigenscape/operator.hpp"
#include "operators/linear_map.hpp"

namespace eigenscape::detail {

/// A user's function. Every result is checked, since a fault can appear midway.
template <Scalar T>
class CallbackMap final : public LinearMap<T> {
 public:
  CallbackMap(Space<T> domain, Space<T> range, Callback<T> callback)
      : LinearMap<T>(std::move(domain), std::move(range)), callback_(std::move(callback)) {}

  void apply(ConstBlock<T> X, Block<T> Y) const override {
    call(callback_.apply, X, Y, this->range());
  }

  void apply_adjoint(ConstBlock<T> X, Block<T> Y) const override {
    if (!callback_.apply_adjoint) {
      refuse("the operator has no adjoint product. Supply apply_adjoint.");
    }
    call(callback_.apply_adjoint, X, Y, this->domain());
  }

  [[nodiscard]] Hints hints() const override { return {.width = callback_.takes_blocks ? 4 : 1}; }

 private:
  void call(const std::function<void(const Product<T>&)>& function, ConstBlock<T> X, Block<T> Y,
            const Space<T>& target) const {
    const Index width = callback_.takes_blocks ? X.cols : 1;
    const Place place = this->backend().place();
    for (Index j = 0; j < X.cols; j += width) {
      function({X.columns(j, width), Y.columns(j, width), place.device, place.stream});
    }
    for (const Entry<T>& entry : target.largest_entries(Y)) {
      if (!is_finite(entry.value)) {
        refuse(
            "the operator returned NaN or infinity in row ", entry.row,
            " (from 0) of a product. Its results must be finite: check it for overflow, division "
            "by zero and missing data.");
      }
    }
  }

  Callback<T> callback_;
};

}  // namespace eigenscape::detail
