#pragma once

#include "core/range.hpp"
#include "operators/linear_map.hpp"
#include "solvers/lanczos/drift.hpp"
#include "solvers/lanczos/three_term.hpp"

namespace eigenscape::detail {

template <Scalar T>
struct RitzSystem : Eigensystem<Wide<T>> {
  std::vector<double> residuals;
};

/// The decomposition AV = VH + QB, with [V Q] orthonormal and orthogonal to some locked vectors.
/// Q is the next block. All share one workspace: [locked | V | Q].
template <Scalar T>
class Krylov {
 public:
  /// The locked vectors are already in the workspace. V may grow to `capacity` columns.
  Krylov(const Space<T>& space, Block<T> workspace, Index locked, Index width, Index capacity,
         RandomColumns& random)
      : space_(space),
        workspace_(workspace),
        locked_(locked),
        width_(width),
        capacity_(capacity),
        random_(random) {}

  /// Empties V. Q takes the seeds, mixed at random if they are too many, and else random vectors.
  /// The seeds may be columns of V.
  void start(ConstBlock<T> seeds);
  /// The same from these random columns Ω alone. Returns the R of Ω = QR.
  Small<T> start_at_random(RandomColumns draw);
  /// One block Lanczos step. It skips the pass over the whole basis for as long as that leaves
  /// errors below `tolerated` in the decomposition.
  void expand(const LinearMap<T>& A, double tolerated = 0);

  [[nodiscard]] RitzSystem<T> ritz_system() const;
  /// The same, but where it saves time the vectors are left out.
  [[nodiscard]] RitzSystem<T> ritz_values() const;
  /// So it is for one vector with none locked, until a restart.
  [[nodiscard]] bool is_tridiagonal() const { return single_.has_value(); }
  /// Of a tridiagonal H, only those that `tridiagonal_pairs` gives.
  [[nodiscard]] RitzSystem<T> ritz_pairs(Range places, bool by_size, bool with_ends) const;
  /// BS.
  [[nodiscard]] Small<T> couplings(const Small<T>& S) const;
  /// The Frobenius norm of all that block steps have removed from their products, but left out of
  /// H.
  [[nodiscard]] double omitted() const { return omitted_; }

  /// Thick restart (Wu and Simon 2000): V becomes the chosen Ritz vectors.
  void shrink(const RitzSystem<T>& ritz, const std::vector<Index>& chosen);
  /// The new workspace already holds the vectors.
  void move_to(Block<T> workspace, Index capacity) {
    workspace_ = workspace;
    capacity_ = capacity;
  }
  void limit_capacity(Index capacity) { capacity_ = std::min(capacity_, capacity); }

  /// Before the first step: from now on AV is stored too, as the operator gave it.
  void keep_images() { images_ = space_.allocate(capacity_); }
  void drop_images() { images_ = {}; }
  [[nodiscard]] bool has_images() const { return images_.cols > 0; }
  [[nodiscard]] Block<T> images() const { return images_.columns(0, size_); }

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] bool is_full() const { return size_ + width_ > capacity_; }
  [[nodiscard]] Block<T> basis() const { return workspace_.columns(locked_, size_); }

 private:
  [[nodiscard]] Block<T> block_at(Index column) const {
    return workspace_.columns(locked_ + column, width_);
  }

  Small<T> begin_with_first_block();
  /// Orthonormalises the next block, whose parts C along the coupled columns are gone. Returns B,
  /// and adds to `omitted` what it removes.
  Small<T> orthonormalise_next(const Small<T>& C, double tolerated, double& omitted);
  /// By how much C differs from what H holds in its place, which symmetry dictates.
  [[nodiscard]] double asymmetry_of(const Small<T>& C) const;
  void append(const Small<T>& C, const Small<T>& B);
  /// The lower triangle of H.
  [[nodiscard]] Small<T> projection() const;

  const Space<T>& space_;
  Block<T> workspace_;
  Tall<T> images_;
  Index locked_;
  Index width_;
  Index capacity_;
  RandomColumns& random_;
  std::optional<ThreeTerm<T>> single_;  ///< It holds a tridiagonal H.
  Small<T> H_;  ///< Otherwise the lower triangle of H, with B in the rows beneath it.
  Index size_ = 0;
  Index first_coupled_ = 0;  ///< B is zero before this column.
  double norm_ = 0;          ///< Of A, as far as seen.
  double omitted_ = 0;
  Drift<T> drift_;
  int full_passes_due_ = 0;  ///< Drift is gone only once two blocks in a row are free of it.
};

}  // namespace eigenscape::detail
