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
MapPointer<T> diagonal_map(const Space<T>& space, std::vector<Real<T>> diagonal) {
  const Hints hints{.width = widest_solve, .cost = 8 * static_cast<double>(space.size)};
  return function_map<T>(
      space, hints,
      [backend = space.backend, scales = std::move(diagonal)](ConstBlock<T> X, Block<T> Y) {
        backend->copy(Y, X);
        backend->scale_rows(Y, scales);
      });
}

/// The widest block costs little more than one vector where a pass waits for the memory.
template <Scalar T>
Hints hints_of(const Space<T>& space, const Factors<Wide<T>>& factors, Action action) {
  constexpr Index entries_per_row_worth_width = 100;
  const bool is_large =
      !is_complex<T> && factors.entries() > entries_per_row_worth_width * factors.size();
  return {.width = is_large || action != Action::solve ? widest_solve : Hints{}.width,
          .cost = factors.cost() * space.backend->cost_model().over_host /
                  (action == Action::solve ? 1 : 2)};
}

template <Scalar T>
MapPointer<T> factor_map(const Space<T>& space, std::shared_ptr<const Factors<Wide<T>>> factors,
                         Action action) {
  return function_map<T>(
      space, hints_of(space, *factors, action),
      [=](ConstBlock<T> X, Block<T> Y) { factors->template apply<T>(space, action, X, Y); });
}

/// The same for the factors of a diagonal matrix, which only scale rows.
template <Scalar T>
MapPointer<T> diagonal_factor_map(const Space<T>& space, const Factors<Wide<T>>& factors,
                                  Action action) {
  Matrix<Wide<T>> ones(factors.size(), 1);
  std::fill_n(ones.data(), ones.rows(), 1);
  factors.template apply<Wide<T>>(action, ones, ones.view());
  std::vector<Real<T>> scales(ones.rows());
  std::transform(ones.data(), ones.data() + ones.rows(), scales.begin(),
                 [](Wide<T> scale) { return static_cast<Real<T>>(std::real(scale)); });
  return diagonal_map<T>(space, std::move(scales));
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
