#pragma once

#include "eigenscape/coils.hpp"
#include "estimate/fit_job.hpp"

namespace eigenscape::detail {

/// Checked k-space.
template <Scalar T>
struct Scan : KSpace<T> {
  using KSpace<T>::coils, KSpace<T>::rows, KSpace<T>::cols;

  /// @throws InvalidArgument as `coil_maps` does.
  Scan(const KSpace<T>& given, const CoilOptions& model, FitJob& job);

  [[nodiscard]] Index pixels() const { return rows * cols; }
  [[nodiscard]] std::complex<double> at(Index coil, Index row, Index col) const {
    return scale * std::complex<double>(this->samples[coil * pixels() + row * cols + col]);
  }
  /// Of the central square of this width.
  [[nodiscard]] Index top(Index width) const { return rows / 2 - width / 2; }
  [[nodiscard]] Index left(Index width) const { return cols / 2 - width / 2; }

  double scale = 1;              ///< Brings the largest sample near 1.
  std::vector<char> is_sampled;  ///< For each frequency, by any coil.
  Index centre = 0;              ///< The width of the square that calibrates.
  Index size = 0;                ///< Of the windows.
  double centre_squares = 0;
  double outer_squares = 0;    ///< Of the other samples.
  bool is_off_centre = false;  ///< They hold the largest, and most of the squares.
};

}  // namespace eigenscape::detail
