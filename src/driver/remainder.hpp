#pragma once

#include "solvers/measure.hpp"

namespace eigenscape::detail {

/// Enough that noise from a single entry is unlikely to be tenfold smaller in all of them.
inline constexpr Index noise_draws = 4;

/// A bound on the rounding of A's product with any of these vectors, from multiples of their sum.
template <Scalar T>
double noise_along(const LinearMap<T>& A, ConstBlock<T> V);

/// What is left of a matrix without its dominant directions, computed so that rounding is of the
/// size of what is left, as far as the products allow. What they do not allow is measured.
template <Scalar T>
class Remainder {
 public:
  /// V holds orthonormal eigenvectors of A or, with `is_root`, right singular vectors. All sizes
  /// are in the units of A, whose norm is given.
  Remainder(const MapPointer<T>& A, double norm, Tall<T> V, bool is_root, std::uint64_t seed,
            Budget& budget);

  /// If an operator's noise would cost the values more than `tol`, and it is small, this turns to
  /// its entries, which `formed` keeps for later. The error bounds stay those of its products.
  void sharpen(double tol, MapPointer<T>& formed);

  /// The span of V gets this eigenvalue or singular value.
  [[nodiscard]] MapPointer<T> map(double value = 0) const;
  /// The operator to iterate on: the map, or the Gram operator of a root.
  [[nodiscard]] Measured<T> measured(double value = 0) const;

  /// A lower estimate of its norm.
  [[nodiscard]] double top() const { return top_; }
  /// The most that a residual may stall at, as a share of the norm.
  [[nodiscard]] double tolerable() const;
  /// The rounding of the entries may have made any value up to this size.
  [[nodiscard]] double blur() const { return blur_; }
  /// Nothing is left, not even the rounding of the entries.
  [[nodiscard]] bool is_zero() const { return is_zero_; }
  /// How far from this value of the remainder the matrix's own may lie.
  [[nodiscard]] double error(double value) const;
  /// A, or its equal with more precise products.
  [[nodiscard]] const MapPointer<T>& whole() const { return A_; }

 private:
  /// What a deflated pair's residuals have outside the deflated vectors.
  struct Leak {
    double value = 0;
    double left = 0;
    double right = 0;
  };

  void turn_to(const MapPointer<T>& A);
  [[nodiscard]] double noise_of(const LinearMap<T>& B) const;
  void measure_leaks();

  MapPointer<T> A_;
  double norm_;
  Tall<T> V_;
  Tall<T> U_ = V_;
  bool is_root_;
  std::uint64_t seed_;
  Budget& budget_;
  double scale_ = 1;  ///< Brings the remainder's norm near one.
  double top_ = 0;
  double noise_ = 0;     ///< Of a product with a random unit vector.
  double rounding_ = 0;  ///< What that noise may do to a value, beyond the usual floor.
  double blur_ = 0;
  bool is_zero_ = false;
  bool has_entries_ = false;
  std::vector<Leak> leaks_;
};

}  // namespace eigenscape::detail
