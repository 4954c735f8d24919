#pragma once

#include "driver/remainder.hpp"
#include "solvers/deflation.hpp"
#include "solvers/orthonormalise.hpp"
#include "solvers/spectrum.hpp"
#include "transforms/transform.hpp"

namespace eigenscape::detail {

/// A target's operator without the eigenvectors that are known: wanted ones that are locked, and
/// unwanted ones that are set aside.
template <Scalar T>
class Deflation {
 public:
  /// The seed is read whenever random vectors are needed.
  Deflation(const Target<T>& target, const std::uint64_t& seed, Budget& budget)
      : unwanted(target.excluded),
        range(target.tolerance.range),
        target_(target),
        seed_(seed),
        budget_(budget) {
    if (needs_care_ && unwanted.cols > 0) {
      norm = radius_of(sample_spectrum(target.A, seed, budget));
      renew();
    }
  }

  Tall<T> unwanted;
  Tall<T> locked;
  double norm = 0;  ///< Of the whole operator, as far as seen.
  double range;     ///< As in `Tolerance`. It widens where no deflation helps.

  [[nodiscard]] const Space<T>& space() const { return target_.A.map->domain(); }
  [[nodiscard]] bool is_empty() const { return unwanted.cols + locked.cols == 0; }
  [[nodiscard]] Tall<T> known() const { return space().side_by_side(unwanted, locked); }
  /// Whether simple deflation would leave too few digits, so that a `Remainder` serves.
  [[nodiscard]] bool needs_care() const { return needs_care_; }
  [[nodiscard]] const std::optional<Remainder<T>>& fine() const { return fine_; }

  /// Simple deflation leaves a Gram operator the rounding of its root.
  void note_last_value(double value) {
    const double share = std::max(target_.tolerance.tol, harmless_floor<T>());
    needs_care_ |= target_.root && rounding_floor<T> * to_root(norm) > share * to_root(value);
  }

  /// Call whenever the known vectors have changed.
  void renew() {
    fine_.reset();
    if (needs_care_ && !is_empty()) {
      fine_.emplace(target_.root ? target_.root : target_.A.map, to_root(norm), known(),
                    target_.root != nullptr, seed_, budget_);
      fine_->sharpen(needed_share(target_.tolerance.tol, epsilon<T>), formed_);
    }
  }

  /// The locked vectors and V, orthonormal to rounding, since any overlap lets the large values
  /// back into the operator.
  Tall<T> locked_and(ConstBlock<T> V) {
    const Tall<T> all = space().side_by_side(known(), V);
    make_orthonormal<T>(space(), all, random_);
    return space().copy_of(all.columns(unwanted.cols, locked.cols + V.cols));
  }

  /// Noise that a large value brings lies along its own vector, so two more products make that
  /// vector exact even where its residual stays large.
  Tall<T> purified(const Problem<T>& problem, ConstBlock<T> V) const {
    return orthonormal_images<T>(problem.A, orthonormal_images<T>(problem.A, V, random_), random_);
  }

  /// Without the known vectors, whose span gets this value.
  Measured<T> rest_with(double value) const {
    if (is_empty()) {
      return target_.A;
    }
    if (fine_) {
      return fine_->measured(target_.root ? std::sqrt(value) : value);
    }
    Measured<T> rest = measure(deflated(target_.A.map, known(), value), seed_, budget_);
    rest.noise = target_.A.noise * rest.scale / target_.A.scale;
    return rest;
  }

  /// The same, with their value where no run will look for it.
  Measured<T> rest() const {
    Measured<T> with_zeros = rest_with(0);
    if (is_empty() || target_.is_one_sided()) {
      return with_zeros;
    }
    const Extent extent = extent_of(sample_run(with_zeros, seed_, budget_));
    const double beyond = 2 * std::max(-extent.lowest, extent.highest) / with_zeros.scale;
    return rest_with(target_.which == Which::largest ? -beyond : beyond);
  }

  /// The problem of k values of such a rest.
  Problem<T> pose(const Measured<T>& A, Index k, Which which) const {
    Tolerance asked = target_.tolerance;
    asked.range = range;
    asked.backward_error /= A.scale;
    ErrorLevels known{epsilon<T>, A.norm, A.noise};
    if (fine_) {
      asked.tolerable = std::max(asked.tolerable, fine_->tolerable());
      known.blur = from_root(fine_->blur()) * A.scale;
    } else if (asked.is_squared) {
      known.deflated_norm = norm * A.scale;
    }
    return {A.map, A.scale, k, which, {asked, known}, seed_, budget_, A.fingerprint};
  }

  /// In the target's units, with the bounds widened by what deflation and noise may have done.
  Findings<T> findings(const Problem<T>& problem, const RitzPairs<T>& pairs,
                       Judgement<T> judgement = {}) const {
    constexpr double roundoffs_of_result = 4;  // A double-precision value is returned as a T.
    Findings<T> found = findings_of(problem, pairs, std::move(judgement));
    for (Finding& pair : found.pairs) {
      if (problem.trusts_double_precision()) {
        pair.floor += roundoffs_of_result * epsilon<T> * std::abs(pair.value);
        pair.blur = epsilon<T> * norm;
        pair.is_at_floor = false;
      }
    }
    if (!fine_) {
      return found;
    }
    const Remainder<T>& rest = *fine_;
    const auto error = [&](const Finding& pair) {
      const double move = rest.error(to_root(pair.value));
      return target_.root ? move * (2 * to_root(pair.value) + move) : move;
    };
    const double move = error(found.pairs.back());
    for (Finding& pair : found.pairs) {
      pair.floor += error(pair);
      pair.slack += move;
      pair.blur = from_root(rest.blur());
      pair.is_fine = true;
    }
    found.widen_bound(move);
    return found;
  }

 private:
  [[nodiscard]] double to_root(double value) const {
    return target_.root ? std::sqrt(std::abs(value)) : value;
  }
  [[nodiscard]] double from_root(double value) const {
    return target_.root ? value * value : value;
  }

  const Target<T>& target_;
  const std::uint64_t& seed_;
  Budget& budget_;
  RandomColumns random_ = sample_columns(seed_);
  bool needs_care_ = target_.tolerance.harmless > 0;
  std::optional<Remainder<T>> fine_;
  MapPointer<T> formed_;  ///< For it, of an operator with noisy products.
};

/// How many of the first pairs are within this range of the operator's own size.
template <Scalar T>
Index count_dominant(const Problem<T>& problem, const RitzPairs<T>& pairs, double range) {
  Index count = 0;
  while (count < problem.k && std::abs(pairs.values[count]) >= problem.accuracy().norm() / range) {
    ++count;
  }
  return count;
}

}  // namespace eigenscape::detail
