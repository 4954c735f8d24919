#include "operators/linear_map.hpp"

#include "backend/host.hpp"

namespace eigenscape::detail {

template <Scalar T>
void LinearMap<T>::apply_fused(ConstBlock<T> X, Block<T> Y, Fusion fusion) const {
  const auto each = [&](double value) { return std::vector<double>(X.cols, value); };
  if (fusion.gamma == 0) {
    apply(X, Y);
    const bool shifted = fusion.beta != 0;
    backend().add_scaled(Y, shifted ? X : ConstBlock<T>(Y),
                         each(shifted ? fusion.beta : fusion.alpha),
                         each(shifted ? fusion.alpha : 0));
    return;
  }
  const Tall<T> AX = range_.allocate(X.cols);
  apply_fused(X, AX, {fusion.alpha, fusion.beta, 0});
  backend().add_scaled(Y, AX, each(1), each(fusion.gamma));
}

template <Scalar T>
void LinearMap<T>::apply_gram(ConstBlock<T> X, Block<T> Y, std::span<const Real<T>> weights) const {
  const Tall<T> AX = apply_to(X);
  if (!weights.empty()) {
    backend().scale_rows(AX, weights);
  }
  apply_adjoint(AX, Y);
}

template <Scalar T>
double LinearMap<T>::apply_through(ConstBlock<T> X, Block<T> Y, const RowFilter<T>& filter) const {
  if (const auto sum = entries() ? entries()->multiply_through(X, Y, filter) : std::nullopt) {
    return *sum;
  }
  const Tall<T> AX = apply_to(X);
  const double sum = filter_rows<T>(AX, filter);
  apply_adjoint(AX, Y);
  return sum;
}

#define INSTANTIATE(T) template class LinearMap<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
