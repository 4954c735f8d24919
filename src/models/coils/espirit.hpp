// From the windows of k-space's centre to a map for each coil.
#pragma once

#include "models/coils/scan.hpp"

namespace eigenscape::detail {

struct Calibration {
  using W = std::complex<double>;

  Index size = 0;
  Eigenpairs<W> pairs;  ///< Of the windows' Gram matrix.
  Matrix<W> reference;  ///< The coils' first principal component.

  /// How many singular values exceed this share of the largest.
  [[nodiscard]] Index count_above(double threshold) const;
};

/// With all pairs down to the threshold. @throws Interruption if the budget ends, as both do.
template <Scalar T>
Calibration calibrate(const Scan<T>& scan, Index size, double threshold, FitJob& job);

/// Before any crop.
template <Scalar T>
struct Sensitivities {
  Index vectors = 0;  ///< Of the calibration.
  std::vector<T> maps;
  std::vector<Real<T>> values;
  Index folded = 0;  ///< Pixels with a further value near 1.
};

template <Scalar T>
Sensitivities<T> sensitivities(const Scan<T>& scan, const Calibration& calibration, Index vectors,
                               Index sets, Budget& budget);

/// Of the pixels that are bright in a blurred picture from the centre, the share whose first value
/// is no more than `crop`.
template <Scalar T>
double share_lost(const Scan<T>& scan, const Sensitivities<T>& found, double crop);

/// The maps, with zeros where their value is no more than `crop`.
template <Scalar T>
std::vector<T> cropped(const Sensitivities<T>& found, Index pixels, double crop);

}  // namespace eigenscape::detail
