// Measuring operators for `phase_retrieval` that are masks in front of a Fourier transform.
// The transform is the caller's, so any FFT library serves. T is complex.
#pragma once

#include <functional>
#include <span>
#include <type_traits>
#include <vector>

#include "eigenscape/operator.hpp"

namespace eigenscape {

/// Replaces one plane by its unitary transform or, if `inverse`, by the inverse of that. Several
/// threads call it at once, each on a plane of its own. An exception reaches the solver's caller.
template <Scalar T>
using PlaneTransform = std::function<void(T* plane, bool inverse)>;

/// x ↦ F(d₁ ⊙ x), F(d₂ ⊙ x), …, one plane after another.
template <Scalar T>
struct MaskedTransform {
  MatrixRef<T> masks;  ///< A contiguous column d for each plane, with a row for each unknown.
  Index plane_size = masks.rows;
  /// Each unknown's own place in a plane, whose other pixels are zeros. Empty if they fill it.
  std::span<const Index> places = {};
  PlaneTransform<T> transform = {};  ///< F.
};

/// It views the arrays. A product takes one transform for each plane.
/// @throws InvalidArgument without a transform, or if the masks are empty or do not fit the planes.
template <Scalar T>
[[nodiscard]] Operator<T> masked_transform(MaskedTransform<T> parts);

/// Coded diffraction (Candès, Li and Soltanolkotabi 2015): `fft` of the signal behind each mask.
/// The signal has the shape that `fft` gives a plane. The masks are columns, and are viewed.
template <Scalar T = std::complex<double>>
[[nodiscard]] Operator<T> coded_diffraction(std::type_identity_t<MatrixRef<T>> masks,
                                            std::type_identity_t<PlaneTransform<T>> fft) {
  return masked_transform<T>({.masks = masks, .transform = std::move(fft)});
}

/// Lengths share one unit. A plane has its rows end to end.
struct Microscope {
  Index rows = 0;  ///< Of pixels, in each plane.
  Index cols = rows;
  double wavelength = 0;  ///< In vacuum.
  double pixel = 0;       ///< Its size in the sample.
  double aperture = 0;    ///< The numerical aperture.
  double index = 1;       ///< The medium's refractive index.
};

/// The spatial frequencies within aperture / wavelength, which are the unknowns of `through_focus`.
struct Pupil {
  /// Where each lies in a picture whose pixel (rows / 2, cols / 2) is frequency zero. Ascending.
  std::vector<Index> pixels;
  std::vector<Index> places;  ///< The same in the FFT's order, which starts at frequency zero.
  /// For each plane, a column of the phases that carry the frequencies there.
  Matrix<std::complex<double>> propagators;
};

/// `defocus` has each plane's distance from the focus.
/// @throws InvalidArgument unless there is a plane, all is finite, the microscope's numbers are
/// positive, aperture ≤ index, and pixel ≤ wavelength / (2 aperture).
[[nodiscard]] Pupil pupil(const Microscope& microscope, std::span<const double> defocus);

/// From the pupil to the field of a point in each plane. A flat pupil focuses on the pixel
/// (rows / 2, cols / 2). `fft` is two-dimensional. The operator owns its masks.
/// @throws InvalidArgument as `pupil` does.
[[nodiscard]] Operator<std::complex<double>> through_focus(
    const Microscope& microscope, std::span<const double> defocus,
    PlaneTransform<std::complex<double>> fft);

}  // namespace eigenscape
