// Measuring operators for `phase_retrieval` that are masks in front of a Fourier transform.
// The transform is `fourier_transform` or that of any FFT library. T is complex.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "eigenscape/operator.hpp"

namespace eigenscape {

/// Replaces one plane by its unitary transform or, if `inverse`, by the inverse of that. Several
/// threads call it at once, each on a plane of its own. An exception reaches the solver's caller.
template <Scalar T>
using PlaneTransform = std::function<void(T* plane, bool inverse)>;

/// The built-in transform of a plane of this shape, whose last axis is contiguous. It runs along
/// the first `axes` of them, by default all. It is empty if it would be slow: for a single line, or
/// a length with a prime factor above 13.
template <Scalar T = std::complex<double>>
[[nodiscard]] PlaneTransform<T> fourier_transform(std::span<const Index> shape,
                                                  std::optional<Index> axes = {});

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

/// The frames of a short-time Fourier transform. Frame p has the window's entry size / 2 on sample
/// p · hop, and there is one for each p, also below zero, at which the window meets the signal. At
/// the end, where its leading zeros do not count, they go on at least to p = length / hop, as
/// SciPy's do.
struct Frames {
  Index length = 0;  ///< Of the signal.
  std::vector<double> window;
  Index hop = 1;
  Index bins = std::ssize(window);  ///< Frequencies. A frame is padded to as many samples.

  [[nodiscard]] Index first() const;  ///< The lowest p.
  /// @throws InvalidArgument unless the window is finite and not zero, 1 ≤ hop ≤ its size ≤ bins,
  /// and there is a signal.
  [[nodiscard]] Index count() const;
};

/// From a signal to its short-time Fourier transform: all frames of one frequency, then of the
/// next. `fft` transforms the first axis of a plane of bins × count.
/// @throws InvalidArgument as `Frames::count` does, or without a transform.
[[nodiscard]] Operator<std::complex<double>> spectrogram(Frames frames,
                                                         PlaneTransform<std::complex<double>> fft);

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
