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

  /// Finite borders with the band's eigenvalues between them.
  std::pair<Border, Border> ends_of(Band band);
  /// An eigenvalue on the border counts as above it, or with `Zeros::negative` as below.
  Border border_at(double shift, Zeros zeros = Zeros::positive);

  /// How many times further than by rounding the counts so far may have moved a value.
  [[nodiscard]] double looseness() const { return share_ / least_share; }
  [[nodiscard]] Index factorisations() const { return factorisations_; }

  /// The entries of single precision have been rounded by more than the factors will be.
  static constexpr double least_share = std::max(rounding_floor<double>, 4 * epsilon<T>);

 private:
  Index negatives_at(double shift, Zeros zeros);
  Index common_nullity();
  /// The first of some shifts beyond the spectrum that has this count, or else `end`.
  Border approach(double end, double start, Index count, Zeros zeros);

  Pencil<T>& pencil_;
  double reach_ = 0;  ///< Hardly any eigenvalue is larger in size.
  double limit_;      ///< Larger ones cannot be told from infinite ones.
  double share_ = least_share;
  Index factorisations_ = 0;
  std::optional<Index> nullity_;
};

}  // namespace eigenscape::detail
