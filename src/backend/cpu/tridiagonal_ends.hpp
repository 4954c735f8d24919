#pragma once

#include <span>

#include "backend/cpu/cpu.hpp"
#include "core/small.hpp"

namespace eigenscape::detail {

/// A few eigenpairs of a symmetric tridiagonal matrix, by multisection and inverse iteration, each
/// in a time that is linear in its size. Places count from the largest value, or with `by_size`
/// from the largest in magnitude.
class TridiagonalEnds {
 public:
  /// Coupling j joins j and j + 1. Any further ones are ignored.
  TridiagonalEnds(std::span<const double> diagonal, std::span<const double> couplings, bool by_size,
                  const Cpu& cpu = {});

  /// The values in these places, in their order. With `and_last`, the last place's follows.
  [[nodiscard]] std::vector<double> values(Range places, bool and_last = false) const;
  /// Orthonormal vectors for values that rise.
  [[nodiscard]] Matrix<double> vectors(std::span<const double> values) const;
  /// Column j of X ← (T − values[j])⁻¹ times it.
  template <class W>
  void solve(std::span<const double> values, Matrix<W>& X) const;

 private:
  struct Bracket;

  void narrow(std::vector<Bracket>& brackets) const;

  const KernelTable& kernels_;
  bool by_size_;
  Index size_;
  double scale_ = 0;  ///< The entries are kept divided by it, so that the norm is below one.
  std::vector<double> diagonal_;
  std::vector<double> couplings_;
  std::vector<double> squares_;
};

}  // namespace eigenscape::detail
