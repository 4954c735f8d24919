#pragma once

#include <memory>

#include "backend/cpu/cpu.hpp"
#include "eigenscape/matrix.hpp"

namespace eigenscape::detail {

/// A Hermitian product goes by panels of this many rows, so that theirs of the blocks stay in the
/// first cache.
template <class T>
inline constexpr Index panel_height = 3072 / sizeof(T);

/// The columns of one of `parts` equal areas of an upper triangle.
inline Range share_of_triangle(Index n, int part, int parts) {
  const auto cut = [&](int at) {
    const double fraction = std::sqrt(static_cast<double>(at) / parts);
    return at == parts ? n : static_cast<Index>(fraction * static_cast<double>(n)) / 8 * 8;
  };
  return {cut(part), cut(part + 1)};
}

/// A column-major matrix in half the bytes: each stretch of a column is 32-bit multiples of a unit.
/// Its errors are some forty times smaller than a float's, unless a few entries dwarf the others.
/// Blocks must be padded with zeros to a multiple of eight rows, and ranges start at multiples
/// of 16.
template <class W>
class RoundedCopy {
 public:
  /// Of a Hermitian matrix it holds what lies above the squares on the diagonal, panel by panel. A
  /// whole matrix is held band by band. Either way, products read it in order, as eight streams,
  /// since one alone cannot use the bandwidth.
  RoundedCopy(MatrixRef<W> S, bool hermitian, const Cpu& cpu);

  /// y += Hx, where H has these columns of the panel that starts at row `top`, and their mirror
  /// image.
  void add_panel(Index top, Range columns, Index width, Columns<const W> x, Columns<W> y) const;
  /// y += Σ sᵢ weights[i] sᵢᴴx over these columns. Null weights are ones.
  void add_gram(Range columns, const double* weights, Index width, Columns<const W> x,
                Columns<W> y) const;

  /// In the Frobenius norm, mirror image included: the size of what is held, and the most by which
  /// it has changed.
  [[nodiscard]] double norm() const { return norm_; }
  [[nodiscard]] double error_bound() const { return error_bound_; }

 private:
  void lay_out(Index cols);

  [[nodiscard]] Index first_column(Index panel) const {
    return hermitian_ ? (panel + 1) * height_ : 0;
  }
  [[nodiscard]] Index rows_in(Index panel) const {
    return std::min(height_, rows_ - panel * height_);
  }
  /// The place of the band of eight stretches that holds this column's.
  [[nodiscard]] Index place(Index panel, Index column) const {
    return origins_[panel] + column / 8 * (hermitian_ ? 1 : panels_);
  }
  [[nodiscard]] std::int32_t* stretch(Index place, Index stream) const {
    return static_cast<std::int32_t*>(integers_.get()) + place * length_ + stream * stride_;
  }
  [[nodiscard]] RoundedJob<W> band(Index panel, Index column, Index width, Columns<const W> x,
                                   Columns<W> y) const;

  const Kernels<W>& kernels_;
  bool hermitian_;
  Index rows_;
  Index height_;  ///< Of a panel.
  Index panels_;
  Index length_;      ///< The integers in a stretch.
  Index stride_ = 0;  ///< From one stream to the next.
  std::vector<Index> origins_;
  std::shared_ptr<void> integers_;
  std::vector<double> units_;
  double norm_ = 0;
  double error_bound_ = 0;
};

}  // namespace eigenscape::detail
