// The four measurement models of Li, Tang and Wakin, for a truth M = FFᴴ.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "eigenscape/operator.hpp"

namespace eigenscape::landscape {

enum class Model { matrix_sensing, matrix_completion, phase_retrieval, quadratic_sensing };

struct SimulationOptions {
  std::optional<Index> m = {};   ///< How many measurements, for every model but completion.
  std::optional<double> p = {};  ///< For completion: the chance that an entry is seen.
  std::uint64_t seed = 0;
  /// Without its design, matrix sensing draws the surrogate straight from its distribution, in
  /// O(m + n²) time and memory rather than O(mn²).
  bool design = true;
  std::function<void()> poll = {};  ///< Called now and then; throw to abandon the run.
};

/// The operators own their data. The views last as long as `surrogate` or a copy of it does.
template <Scalar T>
struct Simulation {
  Operator<T> population;  ///< M.
  Operator<T> surrogate;   ///< Y.
  double shift = 0;        ///< The mean of Y is M + shift · I.
  /// One row for each measurement: aᵢᴴ, or the rows of Aᵢ end to end. Empty for completion.
  MatrixRef<T> design = {};
  std::vector<T> measurements = {};          ///< Empty for completion.
  SparseRef<T, std::int64_t> observed = {};  ///< Only for completion: the entries seen.
};

/// Draws measurements of M. The factor F is n × r with r < n; phase retrieval has r = 1.
/// @throws InvalidArgument unless F is finite and m ≥ 1 or, for completion, 0 < p ≤ 1.
template <Scalar T = double>
[[nodiscard]] Simulation<T> simulate(Model model, std::type_identity_t<MatrixRef<T>> factor,
                                     const SimulationOptions& options);

/// The paper's m, or p for completion, with 1 for its unspecified constant: what Corollary III.1
/// needs or, given `delta`, what brings the relative noise down to that.
/// @throws InvalidArgument if the formula would divide by a gap of zero.
template <Scalar T = double>
[[nodiscard]] double sample_size(Model model, std::type_identity_t<MatrixRef<T>> factor,
                                 std::optional<double> delta = {});

}  // namespace eigenscape::landscape
