#include "models/corner.hpp"

#include "api/within.hpp"

namespace eigenscape::detail {
namespace {

template <Scalar T>
class CountedBlock final : public LinearMap<T> {
 public:
  CountedBlock(MapPointer<T> B, Budget& budget)
      : LinearMap<T>(B->domain(), B->range()), B_(std::move(B)), budget_(budget) {}

  void apply(ConstBlock<T> X, Block<T> Y) const override {
    budget_.count_pass(X.cols);
    B_->apply(X, Y);
  }

  void apply_adjoint(ConstBlock<T> X, Block<T> Y) const override { B_->apply_adjoint(X, Y); }

  void apply_gram(ConstBlock<T> X, Block<T> Y, std::span<const Real<T>> weights) const override {
    budget_.count_pass(X.cols);
    B_->apply_gram(X, Y, weights);
  }

  [[nodiscard]] Hints hints() const override { return B_->hints(); }

 private:
  MapPointer<T> B_;
  Budget& budget_;
};

}  // namespace

template <Scalar T>
Eigenpairs<T> pairs_from_corner(const Corner<T>& corner, Index k, const SvdOptions<T>& options,
                                Budget& budget, Index enough) {
  // The check of the adjoint and the left vectors lie outside the decomposition's own count.
  Budget run(budget, {.max_products = std::max<Index>(1, share_of(budget, enough) - k - 2),
                      .counts_products = false});
  Svd<T> found = svd_within(
      run, Operator<T>(std::make_shared<CountedBlock<T>>(corner.block, budget)), k, options);
  const Matrix<T>& top = corner.is_lower ? found.right : found.left;
  const Matrix<T>& bottom = corner.is_lower ? found.left : found.right;
  const Real<T> share = std::sqrt(Real<T>{0.5});
  Matrix<T> X(top.rows() + bottom.rows(), k);
  for (Index j = 0; j < k; ++j) {
    for (Index i = 0; i < X.rows(); ++i) {
      X(i, j) = share * (i < top.rows() ? top(i, j) : bottom(i - top.rows(), j));
    }
    found.residuals[j] *= share;
  }
  return {std::move(found.values),    std::move(X),
          std::move(found.residuals), std::move(found.converged),
          std::move(found.resolved),  std::move(found.certificate),
          std::move(found.report),    std::nullopt};
}

#define INSTANTIATE(T)                                                                             \
  template Eigenpairs<T> pairs_from_corner(const Corner<T>&, Index, const SvdOptions<T>&, Budget&, \
                                           Index);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
