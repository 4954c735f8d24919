// What a run from a Gaussian block tells the certificate as it goes.
#pragma once

#include "core/random.hpp"
#include "core/small.hpp"

namespace eigenscape::detail {

/// A decomposition AV = VH + QB + E in terms of the eigensystem (Θ, Y) of H, most wanted first.
template <class W>
struct Cycle {
  std::vector<double> values;
  Matrix<W> vectors;
  Matrix<W> couplings;  ///< BY.
  double error = 0;     ///< Of ‖E‖, but for what a copy adds.
};

template <class W>
class Witness {
 public:
  virtual ~Witness() = default;

  /// The columns Ω of the first block. Only one run may have them.
  [[nodiscard]] virtual RandomColumns draw() = 0;
  /// The run has begun with Ω = QR.
  virtual void note_start(Matrix<W> R) = 0;
  /// Before any restart: from this column on, the products are those of a copy of the matrix, whose
  /// eigenvalues and products differ by at most `error`.
  virtual void note_copy(Index first_column, double error) = 0;
  /// The first `kept` Ritz vectors and Q begin the next cycle.
  virtual void note_restart(Cycle<W> cycle, Index kept) = 0;
  /// Tries to prove that nothing is missed. Returns the factor by which the evidence falls short:
  /// at most one if it has succeeded, and infinite if more steps would not help or the proof would
  /// take more than `affordable` multiplications.
  virtual double shortfall(const Cycle<W>& now, double affordable) = 0;
  /// How many pairs a proof needs measured. Zero if there is none.
  [[nodiscard]] virtual Index pairs_needed() const = 0;
};

}  // namespace eigenscape::detail
