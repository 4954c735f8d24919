#pragma once

#include <algorithm>
#include <utility>

#include "backend/backend.hpp"

namespace eigenscape::detail {

/// Simulates how far the two newest Lanczos blocks have drifted from orthogonality to the basis
/// (Simon 1984), at no cost in long vectors.
template <Scalar T>
class Drift {
 public:
  /// The next block has been made orthogonal to all `size` vectors before it.
  void note_orthogonal(Index size, Index width) {
    older_ = std::exchange(newer_, Small<T>(size, width));
  }

  /// The next block W = QB has only had its parts C along the two newest blocks removed. H is the
  /// projection onto the basis without the newest block, and `rounding` the error of one step.
  /// Returns the largest inner product expected between Q and the basis.
  double note_step(const Small<T>& H, const Small<T>& C, const Small<T>& B, double rounding,
                   RandomColumns noise) {
    const Index width = B.cols();
    const Small<T> carried = product(H, newer_);
    const Small<T> from_older = product(older_, submatrix(C, 0, 0, width, width));
    const Small<T> from_newer = product(newer_, submatrix(C, width, 0, width, width));
    Small<T> overlap(newer_.rows() + width, width);
    for (Index j = 0; j < width; ++j) {
      const RandomColumn errors(noise, j);
      for (Index i = 0; i < overlap.rows(); ++i) {
        overlap(i, j) = rounding * errors.at<double>(i);
        if (i < older_.rows()) {
          overlap(i, j) += carried(i, j) - from_older(i, j) - from_newer(i, j);
        }
      }
    }
    older_ = std::exchange(newer_, product(overlap, upper_inverse(B)));
    double worst = 0;
    for (Index j = 0; j < width; ++j) {
      const double size = column_norm(newer_, j);
      worst = std::isnan(size) ? infinity : std::max(worst, size);
    }
    return worst;
  }

 private:
  Small<T> older_;
  Small<T> newer_;
};

}  // namespace eigenscape::detail
