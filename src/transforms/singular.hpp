// The way back from the squares of singular values, which their transforms share.
#pragma once

#include "transforms/tolerances.hpp"
#include "transforms/transform.hpp"
#include "transforms/triplets.hpp"

namespace eigenscape::detail {

/// A matrix or its adjoint, whichever is tall, scaled to a norm near one, and what is asked of it.
template <Scalar T>
struct TallForm {
  MapPointer<T> A;
  MapPointer<T> gram;  ///< AᴴA.
  double scale;
  bool is_opaque;  ///< The user makes its products, with errors that are not known.
  Index k;
  Which which;
  Demand demand;
  std::uint64_t seed;
  Budget& budget;

  [[nodiscard]] Index cols() const { return A->domain().size; }
  [[nodiscard]] RandomColumns random() const { return {seed + 1, Stream::input_check}; }
};

/// Singular triplets of a tall form, beside the solution of the eigenproblem that they come from.
template <Scalar T>
class SingularSolution {
 public:
  /// The triplets are still to be set.
  SingularSolution(const TallForm<T>& tall, Solution<T> solution, double norm);

  Solution<T> squared;
  std::vector<Finding> squares;  ///< What that has found, in the order of the triplets.
  Triplets<T> triplets;

  [[nodiscard]] double norm() const { return norm_; }
  /// Sets the best triplets in the span of the solution's vectors.
  void derive_triplets();
  /// Drops all but the last k.
  void keep_last();

  [[nodiscard]] bool all_pass() const;
  /// The least error of this triplet's value.
  [[nodiscard]] double rounding_of(Index j) const { return finding(j, infinity).floor; }
  /// As singular values in the user's units, for the triplets in this order.
  [[nodiscard]] Findings<T> findings(const std::vector<Index>& order) const;

 private:
  [[nodiscard]] double floor(double value) const;
  [[nodiscard]] bool passes(Index j) const;
  [[nodiscard]] double root_rank(double rank) const;
  [[nodiscard]] Finding finding(Index j, double block_residual) const;

  const TallForm<T>* tall_;
  double norm_;
};

template <Scalar T>
using SingularTransform = Transform<T, SingularSolution<T>>;

}  // namespace eigenscape::detail
