#pragma once

#include "backend/host.hpp"
#include "operators/linear_map.hpp"

namespace eigenscape::detail {

/// A device's map for algorithms that touch the elements of their vectors. The matrix stays where
/// it is, and the vectors travel.
template <Scalar T>
class HostedMap final : public LinearMap<T> {
 public:
  explicit HostedMap(MapPointer<T> A)
      : LinearMap<T>(cpu_space<T>(A->domain().size), cpu_space<T>(A->range().size)),
        A_(std::move(A)) {}

  void apply(ConstBlock<T> X, Block<T> Y) const override {
    A_->backend().download(Y, A_->apply_to(A_->domain().upload(X)));
  }

  void apply_adjoint(ConstBlock<T> X, Block<T> Y) const override {
    const Tall<T> back = A_->domain().allocate(X.cols);
    A_->apply_adjoint(A_->range().upload(X), back);
    A_->backend().download(Y, back);
  }

  [[nodiscard]] Hints hints() const override {
    const auto travel = static_cast<double>(this->domain().size + this->range().size);
    return {.width = A_->hints().width, .cost = cost_on_host(*A_) + 8 * travel};
  }

  [[nodiscard]] std::string locate_non_finite() const override { return A_->locate_non_finite(); }

 private:
  MapPointer<T> A_;
};

template <Scalar T>
MapPointer<T> hosted(const MapPointer<T>& A) {
  return A->backend().place().is_host() ? A : std::make_shared<HostedMap<T>>(A);
}

}  // namespace eigenscape::detail
