#pragma once

#include "transforms/pencil.hpp"
#include "transforms/transform.hpp"

namespace eigenscape::detail {

/// `which` ranks offset + gain · (the values of an operator). Without an offset only the gain's
/// sign matters.
struct Ranking {
  Which which = Which::largest;
  double gain = 1;
  double offset = 0;

  [[nodiscard]] bool is_by_size() const { return which == Which::magnitude && offset == 0; }
};

/// What the transforms of Ax = λMx share. Until the way back, sizes are those of the scaled pencil.
template <Scalar T>
class PencilTransform : public Transform<T> {
 protected:
  explicit PencilTransform(const Pencil<T>& pencil) : pencil_(pencil) {}

  /// B has the eigenvalues λ or, with a pole, 1 / (λ − pole).
  void set_target(const Measured<T>& B, std::optional<double> pole, Ranking ranking,
                  Tolerance tolerance);

  const Pencil<T>& pencil_;
};

/// Undoes the pencil's scales and sign. The vectors and escapes are already the x of Ax = λMx.
template <Scalar T>
Solution<T> in_users_units(const Pencil<T>& pencil, Solution<T> solution);

}  // namespace eigenscape::detail
