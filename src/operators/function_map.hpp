// Square maps that are made of other maps and of factors.
#pragma once

#include "factor/factors.hpp"
#include "operators/linear_map.hpp"

namespace eigenscape::detail {

template <Scalar T>
class FunctionMap final : public LinearMap<T> {
 public:
  using Function = std::function<void(ConstBlock<T>, Block<T>)>;

  FunctionMap(const Space<T>& space, Hints hints, Function function)
      : LinearMap<T>(space, space), hints_(hints), function_(std::move(function)) {}

  void apply(ConstBlock<T> X, Block<T> Y) const override { function_(X, Y); }
  [[nodiscard]] Hints hints() const override { return hints_.wrapped(hints_.cost); }

 private:
  Hints hints_;
  Function function_;
};

template <Scalar T>
MapPointer<T> function_map(const Space<T>& space, Hints hints,
                           typename FunctionMap<T>::Function function) {
  return std::make_shared<FunctionMap<T>>(space, hints, std::move(function));
}

template <Scalar T>
MapPointer<T> factor_map(const Space<T>& space, std::shared_ptr<const Factors<Wide<T>>> factors,
                         Action action) {
  const double cost =
      factors->cost() * space.backend->cost_model().over_host / (action == Action::solve ? 1 : 2);
  return function_map<T>(space, {.cost = cost}, [=](ConstBlock<T> X, Block<T> Y) {
    apply_factors<T>(space, *factors, action, X, Y);
  });
}

/// AB, on a space in whose inner product the caller may vouch for it to be Hermitian.
template <Scalar T>
MapPointer<T> product_map(const Space<T>& space, const MapPointer<T>& A, const MapPointer<T>& B) {
  const Hints hints{.width = std::min(A->hints().width, B->hints().width),
                    .cost = A->hints().cost + B->hints().cost};
  return function_map<T>(space, hints, [A, B](ConstBlock<T> X, Block<T> Y) {
    const Tall<T> BX = B->apply_to(X);
    A->apply(BX, Y);
  });
}

/// A, which now keeps the data that it views alive.
template <Scalar T>
MapPointer<T> owning(const MapPointer<T>& A, std::shared_ptr<const void> data) {
  const auto both = std::make_shared<std::pair<MapPointer<T>, decltype(data)>>(A, std::move(data));
  return {both, A.get()};
}

}  // namespace eigenscape::detail
