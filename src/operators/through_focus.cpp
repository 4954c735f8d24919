// The scalar angular-spectrum model of a microscope (Hanser, Gustafsson, Agard and Sedat 2004).
#include <algorithm>
#include <array>
#include <charconv>
#include <numbers>

#include "core/text.hpp"
#include "eigenscape/optics.hpp"
#include "eigenscape/runtime.hpp"

namespace eigenscape {
namespace {

using detail::refuse;

/// A mask, a field and a working copy of it, each in complex doubles.
constexpr double bytes_per_pixel = 48;

/// With all the digits that the user wrote, as the limits are sharp.
std::string in_full(double value) {
  std::array<char, 32> room{};
  const bool is_moderate = value == 0 || (std::abs(value) >= 1e-4 && std::abs(value) < 1e16);
  const auto format = is_moderate ? std::chars_format::fixed : std::chars_format::scientific;
  const std::string shown(room.data(), std::to_chars(room.data(), &room.back(), value, format).ptr);
  return shown.find_first_not_of("-0123456789") == std::string::npos ? shown + ".0" : shown;
}

void check_optics(const Microscope& microscope, std::span<const double> defocus) {
  const auto [rows, cols, wavelength, pixel, aperture, index] = microscope;
  if (rows < 1 || cols < 1) {
    refuse("a plane is ", rows, " x ", cols, ". It needs at least one row and one column.");
  }
  if (defocus.empty() || !std::ranges::all_of(defocus, [](double z) { return std::isfinite(z); })) {
    refuse("defocus is empty or not finite. Give a distance for each plane.");
  }
  for (const auto& [label, value] : {std::pair{"wavelength", wavelength},
                                     {"pixel", pixel},
                                     {"aperture", aperture},
                                     {"index", index}}) {
    if (!std::isfinite(value) || value <= 0) {
      refuse(label, " is ", in_full(value), ". Choose it above zero.");
    }
  }
  if (aperture > index) {
    refuse("the aperture ", in_full(aperture), " exceeds the index ", in_full(index),
           ". Give the medium's.");
  }
  if (2 * aperture * pixel > wavelength) {
    refuse("a pixel of ", in_full(pixel), " cannot sample the field at wavelength ",
           in_full(wavelength),
           ": it must be at most wavelength / (2 aperture). Give both in the same unit, as seen in "
           "the sample.");
  }
  require_memory(bytes_per_pixel * static_cast<double>(defocus.size()) * static_cast<double>(rows) *
                     static_cast<double>(cols),
                 "the operator", "Crop the planes.");
}

/// One side of a centred spectrum.
struct Axis {
  Index size;
  double pixel;

  [[nodiscard]] Index centre() const { return size / 2; }
  [[nodiscard]] Index place(Index i) const { return (i - centre() + size) % size; }
  [[nodiscard]] double frequency(Index i) const {
    return static_cast<double>(i - centre()) * (1 / (static_cast<double>(size) * pixel));
  }
};

}  // namespace

Pupil pupil(const Microscope& microscope, std::span<const double> defocus) {
  check_optics(microscope, defocus);
  const Axis y{microscope.rows, microscope.pixel};
  const Axis x{microscope.cols, microscope.pixel};
  const double cutoff = microscope.aperture / microscope.wavelength;
  Pupil found;
  for (Index i = 0; i < y.size; ++i) {
    for (Index j = 0; j < x.size; ++j) {
      if (std::hypot(y.frequency(i), x.frequency(j)) <= cutoff) {
        found.pixels.push_back(i * x.size + j);
        found.places.push_back(y.place(i) * x.size + x.place(j));
      }
    }
  }
  const double k = microscope.index / microscope.wavelength;
  found.propagators = {std::ssize(found.pixels), std::ssize(defocus)};
  for (Index u = 0; u < found.propagators.rows(); ++u) {
    const double ky = y.frequency(found.pixels[u] / x.size);
    const double kx = x.frequency(found.pixels[u] % x.size);
    const double kz = std::sqrt(std::max(k * k - ky * ky - kx * kx, 0.0));
    const double centring = microscope.pixel * (ky * static_cast<double>(y.centre()) +
                                                kx * static_cast<double>(x.centre()));
    for (Index plane = 0; plane < found.propagators.cols(); ++plane) {
      found.propagators(u, plane) =
          std::polar(1.0, 2 * std::numbers::pi * (defocus[plane] * kz - centring));
    }
  }
  return found;
}

Operator<std::complex<double>> through_focus(const Microscope& microscope,
                                             std::span<const double> defocus,
                                             PlaneTransform<std::complex<double>> fft) {
  using T = std::complex<double>;
  const auto owned = std::make_shared<const Pupil>(pupil(microscope, defocus));
  MaskedTransform<T> parts{owned->propagators, microscope.rows * microscope.cols, owned->places};
  if (fft) {
    // The pupil is a spectrum, so the way to the planes is the inverse. The capture keeps it alive.
    parts.transform = [owned, forward = std::move(fft)](T* plane, bool inverse) {
      forward(plane, !inverse);
    };
  }
  return masked_transform(std::move(parts));
}

}  // namespace eigenscape
