// From a picture to what the coils record, and back (SENSE; Pruessmann and others 1999).
// Pictures and maps stay centred. K-space is kept as the plain transform of those leaves it.
#pragma once

#include "eigenscape/optics.hpp"
#include "estimate/krylov.hpp"
#include "models/coils/scan.hpp"

namespace eigenscape::detail {

template <Scalar T>
class Encoding {
 public:
  /// For each frequency of the plain transform, 1 or 0.
  using Mask = std::vector<Real<T>>;
  /// Changes one coil's spectrum. Several threads call it at once.
  using Filter = std::function<void(Index coil, T* spectrum)>;

  Encoding(Index coils, Index rows, Index cols, Index sets);

  /// Calls visit(place in the plain transform, place in the centred one, centred over plain).
  void for_frequencies(const std::function<void(Index, Index, std::complex<double>)>& visit) const;

  /// Transforms the picture behind each map, and filters that. An empty picture is zero. With
  /// `returns`, gives the adjoint of the filtered spectra.
  Vector through(std::span<const T> maps, const Vector& picture, const Filter& filter,
                 bool returns);

 private:
  Index coils_;
  Index rows_;
  Index cols_;
  Index sets_;
  Index pixels_ = rows_ * cols_;
  PlaneTransform<T> transform_;
  std::vector<T> picture_;
  std::vector<std::vector<T>> work_;  ///< For each part: a spectrum, and the sums of a picture.
};

}  // namespace eigenscape::detail
