// The sensitivities of an MRI scanner's coils, and the picture, from undersampled k-space.
// T is complex. Arrays have their last axis contiguous, and transforms are centred and unitary.
#pragma once

#include <span>

#include "eigenscape/fit.hpp"

namespace eigenscape {

/// Coils × rows × columns, zero where unsampled, with frequency zero at (rows / 2, cols / 2).
template <Scalar T>
struct KSpace {
  std::span<const T> samples = {};
  Index coils = 0;
  Index rows = 0;
  Index cols = 0;
};

/// The last three are chosen on held-out samples unless they are given.
struct CoilOptions {
  Index size = 6;          ///< Of the windows.
  Index calibration = 24;  ///< The most that is used of the fully sampled centre.
  Index sets = 1;          ///< Of maps. Two serve an object that folds over.
  /// The singular values of the windows that count as signal, relative to the largest.
  std::optional<double> threshold = {};
  std::optional<double> crop = {};   ///< A map is zero where its eigenvalue is lower.
  std::optional<double> ridge = {};  ///< On the picture's squared norm.
};

template <Scalar T>
struct CoilMaps {
  Index sets = 0;
  Index coils = 0;
  Index rows = 0;
  Index cols = 0;
  std::vector<T> maps;          ///< Sets × coils × rows × columns: unit over the coils, or zero.
  std::vector<Real<T>> values;  ///< Sets × rows × columns, from 0 to 1.
  std::vector<T> image;         ///< The same, in the data's units. Empty unless it is refined.
  /// Relative, on the samples that were held out. Absent without a picture, as the ridge is.
  std::optional<double> validation_error;
  Index size = 0;
  Index calibration = 0;
  double threshold = 0;
  double crop = 0;
  std::optional<double> ridge;
  /// Of the windows' Gram matrix, for samples whose largest part is about 1.
  std::optional<Eigenpairs<std::complex<double>>> spectral;
  FitReport report;

  [[nodiscard]] bool ok() const { return report.status == Status::converged; }
  /// All of k-space, as the maps and the picture have it. @throws InvalidArgument without one.
  [[nodiscard]] std::vector<T> predict() const;
};

/// ESPIRiT (Uecker and others 2014). Of the `FitOptions`, the surrogate, the error bar and `tol` do
/// not apply.
/// @throws InvalidArgument unless there are 2 to 128 coils, the samples are finite, and the fully
/// sampled centre is at least `size` + 4 wide.
template <Scalar T>
[[nodiscard]] CoilMaps<T> coil_maps(const KSpace<T>& kspace, const FitOptions& options = {},
                                    const CoilOptions& model = {});

}  // namespace eigenscape
