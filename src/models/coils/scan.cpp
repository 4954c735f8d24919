#include "models/coils/scan.hpp"

#include "core/text.hpp"
#include "eigenscape/runtime.hpp"
#include "estimate/measurements.hpp"
#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {
namespace {

/// Each pixel costs the cube of this.
constexpr Index most_coils = 128;
/// With fewer windows along a side, their span misses part of the signal's.
constexpr Index least_beyond_size = 4;

void check_coil_options(const CoilOptions& model, Index coils) {
  if (model.size < 2 || model.calibration - least_beyond_size < model.size) {
    refuse("size is ", model.size, " and calibration is ", model.calibration,
           ". Choose a size of at least 2, and a calibration of at least ", least_beyond_size,
           " more.");
  }
  if (model.sets < 1 || model.sets >= coils) {
    refuse("sets is ", model.sets, ". For ", coils, " coils, choose it from 1 to ", coils - 1, ".");
  }
  if (model.threshold && !(*model.threshold > 0 && *model.threshold < 1)) {
    refuse("the threshold is ", *model.threshold, ". Choose it between 0 and 1.");
  }
  if (model.crop && !(*model.crop >= 0 && *model.crop < 1)) {
    refuse("crop is ", *model.crop, ". Choose it from 0 to below 1.");
  }
  check_ridge(model.ridge);
}

template <class T>
void check_scan_shape(const KSpace<T>& scan) {
  const std::string shape = text(scan.coils, " x ", scan.rows, " x ", scan.cols);
  const double count = static_cast<double>(scan.coils) * static_cast<double>(scan.rows) *
                       static_cast<double>(scan.cols);
  if (std::min({scan.coils, scan.rows, scan.cols}) < 1 ||
      count != static_cast<double>(scan.samples.size())) {
    refuse("k-space is ", shape, ", with ", counted(scan.samples.size(), "sample"),
           ". Pass coils x rows x columns.");
  }
  if (scan.coils < 2 || scan.coils > most_coils) {
    refuse("k-space is ", shape, ", so it has ", counted(scan.coils, "coil"), ". Pass 2 to ",
           most_coils, ", along the first axis.");
  }
}

}  // namespace

template <Scalar T>
Scan<T>::Scan(const KSpace<T>& given, const CoilOptions& model, FitJob& job) : KSpace<T>(given) {
  check_scan_shape(given);
  check_coil_options(model, coils);
  require_memory(static_cast<double>(pixels() * sizeof(T)) *
                     static_cast<double>((3 * model.sets + 1) * coils + 20 * model.sets),
                 "the maps", "Pass fewer coils or sets.");
  is_sampled.resize(pixels());
  Index peak = 0;
  Real<T> largest = 0;
  for (Index coil = 0; coil < coils; ++coil) {
    for (Index p = 0; p < pixels(); ++p) {
      const T sample = given.samples[coil * pixels() + p];
      if (!is_finite(sample)) {
        refuse("the sample at [", coil, ", ", p / cols, ", ", p % cols,
               "] is NaN or infinite. Where nothing was sampled, put zeros in all coils.");
      }
      const Real<T> part = std::max(std::abs(sample.real()), std::abs(sample.imag()));
      is_sampled[p] |= part > 0 ? 1 : 0;
      peak = part > largest ? p : peak;
      largest = std::max(largest, part);
    }
  }
  scale = reciprocal_scale<double>(largest);
  const auto is_full = [&](Index width) {
    for (Index row = top(width); row < top(width) + width; ++row) {
      const auto line = is_sampled.begin() + row * cols + left(width);
      if (std::find(line, line + width, 0) != line + width) {
        return false;
      }
    }
    return true;
  };
  while (centre < std::min({model.calibration, rows, cols}) && is_full(centre + 1)) {
    ++centre;
  }
  const std::string middle = text("[", rows / 2, ", ", cols / 2, "]");
  if (centre < model.size + least_beyond_size) {
    refuse("the fully sampled square around ", middle, " is ", centre,
           " wide, but windows of size ", model.size, " need ", model.size + least_beyond_size,
           ". ", centre >= 2 + least_beyond_size ? "Choose a smaller size, or check" : "Check",
           " that the coils come first, and that frequency zero is in the middle.");
  }
  // Too few windows miss part of the signal's span, which cuts holes in the maps.
  size = std::clamp<Index>(centre / 2 - 1, 2, model.size);
  if (size < model.size) {
    job.notice(text("the centre is only ", centre, " wide, so the windows are of size ", size));
  }
  for (Index p = 0; p < coils * pixels(); ++p) {
    outer_squares += std::norm(at(0, 0, p));
  }
  for (Index p = 0; p < coils * centre * centre; ++p) {
    centre_squares += std::norm(
        at(p / centre / centre, top(centre) + p / centre % centre, left(centre) + p % centre));
  }
  outer_squares -= centre_squares;
  const Index off = std::max(std::abs(peak / cols - rows / 2), std::abs(peak % cols - cols / 2));
  if (off > std::max(centre / 2, least_beyond_size)) {
    job.notice(text("the largest sample is at [", peak / cols, ", ", peak % cols, "], far from ",
                    middle, ": check that this is k-space, with frequency zero in the middle"));
    is_off_centre = centre_squares < outer_squares;
  }
}

template struct Scan<std::complex<float>>;
template struct Scan<std::complex<double>>;

}  // namespace eigenscape::detail
