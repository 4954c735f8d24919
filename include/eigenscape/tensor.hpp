// Decompositions of a real array with three or more axes, which may have holes.
// Of the `FitOptions`, the surrogate and `tol` do not apply.
#pragma once

#include <span>
#include <variant>

#include "eigenscape/fit.hpp"

namespace eigenscape {

/// An array in someone else's memory, with NaN for holes.
template <std::floating_point T>
struct TensorRef {
  const T* data = nullptr;
  std::vector<Index> shape = {};
  std::vector<Index> strides = {};  ///< In elements. Default: the last axis is contiguous.
};

/// The entries that were seen; all others are holes. Those at one place are averaged.
struct TensorEntries {
  std::vector<Index> shape = {};
  MatrixRef<Index> indices = {};  ///< A row for each entry, and a column for each axis.
  std::span<const double> values = {};
};

using Tensor = std::variant<TensorRef<double>, TensorRef<float>, TensorEntries>;

struct CpOptions {
  bool nonnegative = false;
  /// The λ of a penalty λ‖X‖^(2−2/axes) on the factors' squared norms.
  /// Default: 0, or up to 1e-3 if the fit is degenerate.
  std::optional<double> ridge = {};
  Index starts = 3;
};

/// What both decompositions have.
struct TensorFit {
  std::vector<Matrix<double>> factors;  ///< For each axis. Their columns have unit length.
  /// No model of this rank has a lower misfit. It is 0 unless the data are complete.
  double lower_bound = 0;
  /// The warm start: for each axis, the leading pairs of its unfolding's Gram matrix, for data
  /// whose mean square is 1.
  std::vector<Eigenpairs<double>> spectral;
  FitReport report;

  [[nodiscard]] bool ok() const { return report.status == Status::converged; }
};

/// X ≈ Σᵣ weights[r] · factors[0](:, r) ⊗ factors[1](:, r) ⊗ …
struct Cp : TensorFit {
  std::vector<double> weights;  ///< Descending.
  /// With `error_bar`, axes × rank: on the sine of each column's angle to the truth, at 95%.
  std::optional<Matrix<double>> errors;
  double ridge = 0;
  bool degenerate = false;  ///< Without a ridge, components grow or drift without end.
  Index agreeing = 0;       ///< How many starts have reached the best cost.

  /// The model at these places, a row each. @throws InvalidArgument if one lies outside.
  [[nodiscard]] std::vector<double> predict(MatrixRef<Index> indices) const;
  /// All of the model, with the last axis contiguous.
  [[nodiscard]] std::vector<double> toarray() const;
};

/// X ≈ the core, multiplied along each axis by its factor. Those are orthonormal.
struct Tucker : TensorFit {
  std::vector<double> core;  ///< Its last axis is contiguous. Its slices are orthogonal.

  [[nodiscard]] std::vector<double> predict(MatrixRef<Index> indices) const;
  [[nodiscard]] std::vector<double> toarray() const;
};

/// With `automatic_rank`, the rank grows while that predicts held-out entries better.
/// @throws InvalidArgument unless X has 3 to 16 axes, no infinity, and an entry that is not zero.
[[nodiscard]] Cp cp(const Tensor& X, std::optional<Index> rank, const FitOptions& options = {},
                    const CpOptions& model = {});

/// @throws InvalidArgument as `cp` does, or unless each axis has a rank from 1 to its length.
[[nodiscard]] Tucker tucker(const Tensor& X, const std::vector<Index>& ranks,
                            const FitOptions& options = {});

}  // namespace eigenscape
