// A dense array, which is read in panels of fibres: so no unfolding is formed, whatever its layout.
#pragma once

#include <memory>

#include "core/range.hpp"
#include "eigenscape/tensor.hpp"
#include "estimate/krylov.hpp"

namespace eigenscape::detail {

inline constexpr Index most_axes = 16;

using Shape = std::vector<Index>;
/// An index along one axis. A place in the array is a row of them.
using Coordinate = std::int32_t;

double cells_of(const Shape& shape);

/// A tenth of all places, chosen by a hash.
class HeldOut {
 public:
  HeldOut(const Shape& shape, std::uint64_t seed);

  /// A place's key is the sum of those of its coordinates.
  [[nodiscard]] std::uint32_t key(Index axis, Index i) const { return keys_[axis][i]; }
  [[nodiscard]] static bool has_key(std::uint32_t key) {
    constexpr std::uint32_t tenth = 0x1999999aU;
    return (key ^ (key >> 15U)) * 0x2c1b3c6dU < tenth;
  }
  [[nodiscard]] bool has(const Coordinate* place) const;

 private:
  std::vector<std::vector<std::uint32_t>> keys_;
};

/// Some fibres along one axis, copied out and scaled.
struct FibrePanel {
  int part;                  ///< No two panels at once have the same.
  Range fibres;              ///< Their numbers, in the order of the grid's memory.
  const Coordinate* places;  ///< Of their first entries.
  View<double> entries;      ///< A row for each fibre. The visitor may change them.
};

struct Grid {
  std::variant<const double*, const float*> data;
  Shape shape;
  Shape strides;
  double scale = 1;
  std::shared_ptr<const Vector> owned = {};
  std::shared_ptr<const HeldOut> held_out = {};  ///< These read as holes.
  bool has_holes = false;

  /// With the last axis contiguous.
  static Shape usual_strides(const Shape& shape);
  static Grid owning(Vector entries, const Shape& shape);

  [[nodiscard]] Index axes() const { return std::ssize(shape); }
  [[nodiscard]] Index fibres(Index axis) const;
  /// A long axis, whose panels are quick to copy.
  [[nodiscard]] Index easiest_axis() const;
  [[nodiscard]] int parts(Index axis) const;

  /// Visits all fibres, in parallel. Holes are NaN, or else zeros.
  void for_panels(Index axis, bool keeps_holes,
                  const std::function<void(const FibrePanel&)>& visit) const;
  /// Each fibre x along the axis becomes Uᵀx. Holes count as zeros. The axis becomes the slowest.
  [[nodiscard]] Grid times(Index axis, const Matrix<double>& U) const;
  /// The entries with the last axis contiguous.
  [[nodiscard]] Vector in_usual_order() const;
};

/// out += AᵀB and Y += AC, on the calling thread, for contiguous columns.
void add_inner(View<double> out, MatrixRef<double> A, MatrixRef<double> B);
void add_product(View<double> Y, MatrixRef<double> A, MatrixRef<double> C);

}  // namespace eigenscape::detail
