// Signals and low-rank matrices from linear or quadratic measurements.
// A stalled refinement or a spent budget is no error: `ok()` is then false.
#pragma once

#include <span>
#include <type_traits>

#include "eigenscape/fit.hpp"

namespace eigenscape {

/// The noise on intensities. If it is unknown, amplitudes are fitted, which suits both kinds.
enum class Noise { unknown, gaussian, poisson };

template <Scalar T>
struct IntensityOptions {
  Noise noise = Noise::unknown;
  MatrixRef<T> start = {};  ///< A guess of x or F, of any scale, in place of the warm start.
};

/// The x of y = |Ax|², with its largest entry positive. A callback needs `apply_adjoint`.
/// A NaN in y is a missing measurement.
/// @throws InvalidArgument unless A and the rest of y are finite, they agree in length, y holds
/// intensities, and they outnumber the unknowns.
template <Scalar T>
[[nodiscard]] Fit<T, std::vector<T>> phase_retrieval(const Operator<T>& A,
                                                     std::span<const Real<T>> y,
                                                     const FitOptions& options = {},
                                                     const IntensityOptions<T>& model = {});

/// The M = FFᴴ for which yᵢ is the squared norm of row i of AF.
/// @throws InvalidArgument as `phase_retrieval` does.
template <Scalar T>
[[nodiscard]] Fit<T, LowRank<T>> quadratic_sensing(const Operator<T>& A, std::span<const Real<T>> y,
                                                   std::optional<Index> rank,
                                                   const FitOptions& options = {},
                                                   const IntensityOptions<T>& model = {});

struct SensingOptions {
  std::optional<Index> rows = {};  ///< Of M. Default: M is square.
  /// Whether M = FFᴴ. Default: if it is square.
  std::optional<bool> semidefinite = {};
};

/// The M of y = A vec(M), where vec puts the rows of M end to end.
/// @throws InvalidArgument unless A and y are finite and agree in length, and the measurements
/// outnumber the unknowns.
template <Scalar T>
[[nodiscard]] Fit<T, LowRank<T>> matrix_sensing(const Operator<T>& A,
                                                std::type_identity_t<std::span<const T>> y,
                                                std::optional<Index> rank,
                                                const FitOptions& options = {},
                                                const SensingOptions& model = {});

}  // namespace eigenscape
