#pragma once

#include "eigenscape/band.hpp"
#include "factor/inertia.hpp"
#include "transforms/pencil.hpp"

namespace eigenscape::detail {

/// A point of the scaled pencil's spectrum, and the count of the eigenvalues below it. With a
/// singular mass matrix, all counts may be off by the same number.
struct Border {
  double at = 0;
  Index below = 0;
};

/// Counts eigenvalues by the inertia of A − σM. The pencil has entries.
template <Scalar T>
class Counter {
 public:
  explicit Counter(Pencil<T>& pencil);

  /// Finite borders with the eigenvalues of this band, in the user's units, between them.
  /// @throws InvalidArgument if rounding hides on which side of an end a value lies.
  std::pair<Border, Border> ends_of(Band band);
  /// An eigenvalue on the border counts as above it, or with `Zeros::negative` as below.
  Border border_at(double shift, Zeros zeros = Zeros::positive);

  /// Of each row, by which its diagonal is moved.
  [[nodiscard]] double share() const { return share_; }
  /// How many times further than by rounding the counts so far may have moved a value.
  [[nodiscard]] double looseness() const { return std::max(1.0, share_ / usual_share); }

  /// Of an end's size: a value that is counted lies no further outside it, unless it is within
  /// real rounding.
  static constexpr double leeway = std::same_as<T, Wide<T>> ? 1e-4 : 1e-3;

 private:
  /// The entries of single precision have been rounded by more than the factors will be.
  static constexpr double usual_share = std::max(rounding_floor<double>, 4 * epsilon<T>);

  Index negatives_at(double shift, Zeros zeros);
  Index common_nullity();
  /// The border of an end, which is the high one with `Zeros::negative`. The band has this size.
  Border border_of_end(double end, Zeros zeros, double size);
  Border checked_end(double end, Zeros zeros, double size);

  Pencil<T>& pencil_;
  double reach_ = 0;  ///< Hardly any eigenvalue is larger in size.
  double limit_;      ///< Larger ones cannot be told from infinite ones.
  double share_;
  std::optional<Index> nullity_;
};

}  // namespace eigenscape::detail
