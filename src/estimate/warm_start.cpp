#include "estimate/warm_start.hpp"

#include "api/within.hpp"
#include "estimate/low_rank.hpp"

namespace eigenscape::detail {
namespace {

/// Well below the statistical error of any warm start.
constexpr double rough_tol = 1e-2;
/// Enough to prove which vectors lead. The refinement has no use for more digits.
constexpr double certifiable_tol = 1e-3;

/// Counts a product with the block and one with its adjoint as one.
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

/// The leading eigenpairs of [0 B; Bᴴ 0] are the singular triplets of B. Its Gram operator gains
/// two degrees with each product, on short vectors, which makes that route about three times as
/// fast.
template <Scalar T>
Eigenpairs<T> pairs_of_dilation(const Dilation<T>& dilation, Index k, const SvdOptions<T>& options,
                                Budget& budget, Index enough) {
  // The check of the adjoint and the left vectors lie outside the decomposition's own count.
  Budget run(budget, {.max_products = std::max<Index>(1, share_of(budget, enough) - k - 2),
                      .counts_products = false});
  Svd<T> found = svd_within(
      run, Operator<T>(std::make_shared<CountedBlock<T>>(dilation.block, budget)), k, options);
  const Matrix<T>& top = dilation.is_adjoint ? found.right : found.left;
  const Matrix<T>& bottom = dilation.is_adjoint ? found.left : found.right;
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

}  // namespace

template <Scalar T>
Eigenpairs<T> leading_pairs(SampledSurrogate<T>& surrogate, Index rank, const FitOptions& options,
                            Budget& budget) {
  // Where the data show nothing, the top values crowd, and finding them exactly would not help.
  const Index enough = options.certify ? 1000 + 400 * rank : 200 + 100 * rank;
  const Index reals = surrogate.whole()->domain().size * rank * (is_complex<T> ? 2 : 1);
  const auto filled = [&](auto solve) {
    solve.certify = options.certify;
    if (!options.certify) {
      solve.tol = rough_tol;
    } else if (options.refine && static_cast<double>(reals) > many_unknowns) {
      solve.tol = certifiable_tol;
    }
    solve.seed = options.seed;
    return solve;
  };
  if (const std::optional<Dilation<T>> dilation = surrogate.as_dilation()) {
    return pairs_of_dilation(*dilation, rank, filled(SvdOptions<T>{}), budget, enough);
  }
  Budget run(budget, {.max_products = share_of(budget, enough), .counts_products = false});
  return eigenpairs_within(
      run, Operator<T>(std::make_shared<WorkingMap<T>>(surrogate.whole(), 1, budget)), rank,
      filled(EigenpairOptions<T>{}));
}

#define INSTANTIATE(T) \
  template Eigenpairs<T> leading_pairs(SampledSurrogate<T>&, Index, const FitOptions&, Budget&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
