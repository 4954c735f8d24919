#include "solvers/golub_kahan.hpp"

#include "core/jacobi.hpp"
#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {
namespace {

/// Wider blocks would leave too few steps between restarts.
constexpr Index widest_block = 4;
/// The basis holds as many vectors again as are wanted, and at least these.
constexpr Index least_extra_vectors = 24;
/// A test is an SVD of the whole projection, so a basis gets only so many as it fills.
constexpr Index tests_per_basis = 4;
/// One in so many of the unwanted vectors stays at a restart.
constexpr Index unwanted_per_kept = 3;
/// Of the allowed residual. The vectors only start a run that must then pass the full test.
constexpr double share_of_allowed = 0.5;

Index capacity_for(Index k) { return k + std::max(k, least_extra_vectors); }

/// AV = UB and AᴴU = VBᴴ + QC, where Q is the next block of V and C acts on the last block of U.
template <class T>
class Bidiagonalisation {
 public:
  Bidiagonalisation(const LinearMap<T>& A, Index capacity, RandomColumns random)
      : A_(A),
        width_(std::min(A.hints().width, widest_block)),
        random_(random),
        U_(A.range().allocate(capacity)),
        V_(A.domain().allocate(capacity + width_)),
        B_(capacity, capacity) {
    A.domain().fill_random(V_.columns(0, width_), random_);
    append(A.domain(), V_, 0);
  }

  void expand() {
    const Block<T> W = U_.columns(size_, width_);
    A_.apply(V_.columns(size_, width_), W);
    norm_ = std::max(norm_, std::ranges::max(A_.range().norms(W)));
    set_submatrix(B_, 0, size_, project_out<T>(A_.range(), U_.columns(0, size_), W));
    set_submatrix(B_, size_, size_, append(A_.range(), U_, size_));
    size_ += width_;
    A_.apply_adjoint(W, V_.columns(size_, width_));
    project_out<T>(A_.domain(), V_.columns(0, size_), V_.columns(size_, width_));
    C_ = append(A_.domain(), V_, size_);
  }

  [[nodiscard]] SingularSystem<Wide<T>> triplets() const {
    return singular_system(submatrix(B_, 0, 0, size_, size_));
  }

  [[nodiscard]] double residual(const SingularSystem<Wide<T>>& ritz, Index i) const {
    return column_norm(product(C_, submatrix(ritz.left, size_ - width_, i, width_, 1)), 0);
  }

  void shrink(const SingularSystem<Wide<T>>& ritz, Index kept) {
    const Backend<T>& backend = A_.backend();
    backend.assign_product(U_.columns(0, kept), U_.columns(0, size_),
                           submatrix(ritz.left, 0, 0, size_, kept));
    backend.assign_product(V_.columns(0, kept), V_.columns(0, size_),
                           submatrix(ritz.right, 0, 0, size_, kept));
    backend.copy(V_.columns(kept, width_), A_.domain().copy_of(V_.columns(size_, width_)));
    B_ = Small<T>(B_.rows(), B_.cols());
    for (Index i = 0; i < kept; ++i) {
      B_(i, i) = ritz.values[i];
    }
    size_ = kept;
  }

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index width() const { return width_; }
  [[nodiscard]] bool is_full() const { return size_ + width_ > B_.rows(); }
  [[nodiscard]] ConstBlock<T> right() const { return V_.columns(0, size_); }

 private:
  Small<T> append(const Space<T>& space, Block<T> basis, Index at) {
    return orthonormalise<T>(space, basis.columns(0, at), basis.columns(at, width_),
                             epsilon<T> * norm_, random_);
  }

  const LinearMap<T>& A_;
  Index width_;
  RandomColumns random_;
  Tall<T> U_;
  Tall<T> V_;
  Small<T> B_;
  Small<T> C_;
  Index size_ = 0;
  double norm_ = 0;
};

}  // namespace

bool golub_kahan_fits(Index short_side, Index k) { return 2 * capacity_for(k) <= short_side; }

template <Scalar T>
RightVectors<T> golub_kahan(const LinearMap<T>& A, Index k, double tol, RandomColumns random,
                            Budget& budget) {
  Bidiagonalisation<T> basis(A, capacity_for(k), random);
  for (Index next_test = k + basis.width(); budget.affords(basis.width() + 2 * k);) {
    budget.count_pass(basis.width());
    basis.expand();
    if (basis.size() < next_test && !basis.is_full()) {
      continue;
    }
    next_test = basis.size() + capacity_for(k) / tests_per_basis;
    const SingularSystem<Wide<T>> ritz = basis.triplets();
    const double allowed =
        std::max(tol * ritz.values[k - 1], share_of_allowed * rounding_floor<T> * ritz.values[0]);
    double excess = 0;
    Index converged = 0;
    for (Index i = 0; i < k; ++i) {
      excess = std::max(excess, basis.residual(ritz, i) / allowed);
      converged += basis.residual(ritz, i) <= allowed ? 1 : 0;
    }
    budget.note_step(converged, excess, false);
    if (excess <= share_of_allowed) {
      basis.shrink(ritz, k);
      return {{ritz.values.begin(), ritz.values.begin() + k}, A.domain().copy_of(basis.right())};
    }
    if (basis.is_full()) {
      basis.shrink(ritz, k + (capacity_for(k) - k) / unwanted_per_kept);
      next_test = capacity_for(k);
    }
  }
  return {};
}

#define INSTANTIATE(T) \
  template RightVectors<T> golub_kahan(const LinearMap<T>&, Index, double, RandomColumns, Budget&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
