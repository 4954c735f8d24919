#pragma once

#include <array>

#include "backend/backend.hpp"

namespace eigenscape::detail {

/// A real symmetric matrix and some orthonormal vectors, rounded to single precision, for blocks of
/// eight vectors. A row of such a block fills one register, so the eight cost what four doubles do.
/// One object serves one thread.
class Octets {
 public:
  static constexpr Index width = 8;
  using Numbers = std::array<double, width>;

  virtual ~Octets() = default;

  /// A block that only this object may use.
  [[nodiscard]] virtual Tall<float> allocate() const = 0;
  virtual void fill_random(Block<float> Y, RandomColumns source) const = 0;
  /// Y ← AX.
  virtual void multiply(ConstBlock<float> X, Block<float> Y) const = 0;
  /// Y ← Y diag(a) + X diag(b). Returns the diagonal of YᵀZ. X and Z may be Y.
  virtual Numbers combine(Block<float> Y, const Numbers& a, ConstBlock<float> X, const Numbers& b,
                          ConstBlock<float> Z) const = 0;
  /// Removes the parts along the orthonormal vectors.
  virtual void project_out(Block<float> Y) const = 0;
};

using OctetsPointer = std::unique_ptr<const Octets>;

}  // namespace eigenscape::detail
