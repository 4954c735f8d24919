#pragma once

#include "operators/linear_map.hpp"
#include "solvers/lanczos/drift.hpp"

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
        random_(random),
        H_(capacity + width, capacity + width) {}

  /// Empties V. Q takes the seeds, mixed at random if they are too many, and else random vectors.
  /// The seeds may be columns of V.
  void start(ConstBlock<T> seeds);
  /// One block Lanczos step. It skips the pass over the whole basis for as long as that leaves
  /// errors below `tolerated` in the decomposition.
  void expand(const LinearMap<T>& A, double tolerated = 0);
  [[nodiscard]] RitzSystem<T> ritz_system() const;
  /// The same, but where it saves time the vectors are left out.
  [[nodiscard]] RitzSystem<T> ritz_values() const;
  /// Thick restart (Wu and Simon 2000): V becomes the chosen Ritz vectors.
  void shrink(const RitzSystem<T>& ritz, const std::vector<Index>& chosen);

  /// Before the first step: from now on AV is stored too, as the operator gave it.
  void keep_images() { images_ = space_.allocate(H_.rows() - width_); }
  void drop_images() { images_ = {}; }
  [[nodiscard]] bool has_images() const { return images_.cols > 0; }
  [[nodiscard]] Block<T> images() const { return images_.columns(0, size_); }

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] bool is_full() const { return size_ + 2 * width_ > H_.rows(); }
  [[nodiscard]] Block<T> basis() const { return workspace_.columns(locked_, size_); }

 private:
  [[nodiscard]] Block<T> block_at(Index column) const {
    return workspace_.columns(locked_ + column, width_);
  }

  /// Orthonormalises the next block, whose parts C along the coupled columns are gone. Returns B.
  Small<T> orthonormalise_next(const Small<T>& C, double tolerated);

  const Space<T>& space_;
  Block<T> workspace_;
  Tall<T> images_;
  Index locked_;
  Index width_;
  RandomColumns& random_;
  Small<T> H_;  ///< The lower triangle of H, with B in the rows beneath it.
  Index size_ = 0;
  Index first_coupled_ = 0;  ///< B is zero before this column.
  double norm_ = 0;          ///< Of A, as far as seen.
  Drift<T> drift_;
  int full_passes_due_ = 0;  ///< Drift is gone only once two blocks in a row are free of it.
};

}  // namespace eigenscape::detail
