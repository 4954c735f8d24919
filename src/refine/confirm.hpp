// Telling a fit to noisy data from a spurious minimum, where both leave a misfit.
#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include "core/random.hpp"
#include "eigenscape/matrix.hpp"
#include "refine/refinement.hpp"

namespace eigenscape::detail {

/// The factors of LRᴴ in one block: L above R, or just one if they are equal.
struct Stacking {
  Index rows = 0;
  Index cols = rows;
  bool is_semidefinite = true;

  [[nodiscard]] Index height() const { return is_semidefinite ? rows : rows + cols; }

  template <class T>
  [[nodiscard]] View<T> left(View<T> X) const {
    return {X.data, rows, X.cols, 1, X.col_stride};
  }

  template <class T>
  [[nodiscard]] View<T> right(View<T> X) const {
    return {X.data + height() - cols, cols, X.cols, 1, X.col_stride};
  }
};

/// ‖M − N‖/‖M‖ for the matrices that X and Y are the factors of.
template <Scalar T>
double relative_distance(const Matrix<T>& X, const Matrix<T>& Y, Stacking stacking);

/// Each column turned in a random direction, by the angle of this cosine.
template <Scalar T>
Matrix<T> kicked(const Matrix<T>& X, double cosine, RandomColumns& random);

/// An exact fit X is not determined if a descent from a random start ends at another one.
template <Scalar T>
void test_uniqueness(Refinement& found, const Matrix<T>& X, Stacking stacking,
                     const std::function<Refinement(Matrix<T>&)>& descend, std::uint64_t seed) {
  if (found.ending == Ending::interrupted || !(found.misfit <= exact_misfit<T>)) {
    return;
  }
  RandomColumns random{seed, Stream::refinement};
  Matrix<T> Y = kicked(X, 0, random);
  const Refinement other = descend(Y);
  found.iterations += other.iterations;
  if (other.ending == Ending::interrupted) {
    found.ending = other.ending;
  } else if (other.misfit <= exact_misfit<T> && relative_distance(X, Y, stacking) > 1e-2) {
    found.is_determined = false;
  }
}

/// Descends from X. Unless that fits exactly, it kicks the answer far away and descends again: the
/// minimum near the truth draws such starts back, and spurious ones seldom do. X becomes the best
/// point found, and the ending is `ambiguous` if it is not confirmed. Data that are scarce, with
/// few measurements for each unknown, must confirm it three times.
template <Scalar T>
Refinement descend_and_confirm(Matrix<T>& X, Stacking stacking, double oversampling,
                               const std::function<Refinement(Matrix<T>&)>& descend,
                               std::uint64_t seed);

/// A permutation test of a stationary fit X, whose data hold `spare` more numbers than it has
/// unknowns. `descend` must read `data`, which are shuffled for its call and then put back.
template <Scalar T, Scalar Datum>
void test_against_chance(Refinement& found, const Matrix<T>& X, std::span<Datum> data, double spare,
                         const std::function<Refinement(Matrix<T>&)>& descend, std::uint64_t seed) {
  // Chance never comes this close to data that mostly are to spare.
  const bool is_clear = found.misfit < 0.1 && spare > 0.75 * static_cast<double>(data.size());
  if (found.ending != Ending::stationary || found.misfit <= exact_misfit<T> || is_clear) {
    return;
  }
  constexpr int most_shuffles = 4;
  // Two chance fits differ by a share of about 0.7/√spare.
  const double margin = found.misfit * 2.5 / std::sqrt(std::max(spare, 1.0));
  const std::vector<Datum> kept(data.begin(), data.end());
  for (int shuffle = 1; shuffle <= most_shuffles; ++shuffle) {
    const RandomColumn draws({seed, Stream::refinement}, -shuffle);
    for (Index i = 1; i < std::ssize(data); ++i) {
      const double place = std::abs(draws.at<double>(i)) * static_cast<double>(i + 1);
      std::swap(data[i], data[std::min(i, static_cast<Index>(place))]);
    }
    Matrix<T> start = X;
    const Refinement shuffled = descend(start);
    std::ranges::copy(kept, data.begin());
    found.iterations += shuffled.iterations;
    const double lead = shuffled.misfit - found.misfit;
    if (shuffled.ending == Ending::interrupted) {
      found.ending = shuffled.ending;
    } else if (lead < margin) {
      found.ending = Ending::chance;
    }
    // One descent may stop at a poor minimum, so only a wide lead settles it early.
    if (found.ending != Ending::stationary || lead > 3 * margin) {
      return;
    }
  }
}

}  // namespace eigenscape::detail
