#pragma once

#include "backend/space.hpp"
#include "core/range.hpp"

namespace eigenscape::detail {

/// Lanczos on one vector, with partial reorthogonalisation (Simon 1984): AQ = Q(T + C) + βqeᵀ. T is
/// real and tridiagonal, and the small C holds what the passes over the whole basis have removed.
template <Scalar T>
class ThreeTerm {
 public:
  /// The last column of Q is the product with the one before it, and becomes the next vector. The
  /// entries of C stay below `tolerated`, and the loss of orthogonality below √ε. `may_alter` lets
  /// it save a pass by changing the vector that was multiplied.
  void step(const Space<T>& space, Block<T> Q, double tolerated, bool may_alter,
            RandomColumns& random);

  /// β.
  [[nodiscard]] double coupling() const { return couplings_.back(); }
  /// The lower triangle of T.
  [[nodiscard]] Small<T> projection() const;
  /// As `tridiagonal_pairs`.
  [[nodiscard]] Eigensystem<Wide<T>> pairs(Range places, bool by_size, bool with_ends) const;
  /// Turns some eigenvectors of T to span those of T + C, whose residuals are free of C.
  void mend(Small<T>& vectors, std::span<const double> values) const;

 private:
  /// Foretells the next vector's inner products with the basis, and returns their norm.
  double foretell_drift(double diagonal, double coupling);
  /// Returns the length that is left of the unit vector in the last column.
  double reorthogonalise(const Space<T>& space, Block<T> Q, double coupling, RandomColumns& random);

  /// The same for the last two vectors in one pass, where they have drifted only a little. Returns
  /// how far the last one had.
  double reorthogonalise_both(const Space<T>& space, Block<T> Q, double diagonal, double coupling);

  std::vector<double> diagonal_;
  std::vector<double> couplings_;
  std::vector<Small<T>> removed_;  ///< Columns of C, each down to the diagonal.
  std::vector<double> older_drift_;
  std::vector<double> drift_;
  double norm_ = 0;           ///< Of A, as far as seen.
  double noise_ = 0;          ///< The most that a product has departed from symmetry.
  double hope_ = 1;           ///< The share of the worst rounding that the forecast assumes.
  bool owes_a_pass_ = false;  ///< Drift is gone only once two vectors in a row are free of it.
};

}  // namespace eigenscape::detail
