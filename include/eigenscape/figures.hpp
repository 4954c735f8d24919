// The experiments behind the figures of Li, Tang and Wakin.
#pragma once

#include "eigenscape/simulation.hpp"

namespace eigenscape::landscape {

/// Figure 1: n = 3. Of 21 draws, the one whose minimum moves by the median distance.
[[nodiscard]] Simulation<double> sphere_example(Model model, std::uint64_t seed);

/// The cost −xᵀMx/2 at each unit vector x, given as columns.
[[nodiscard]] std::vector<double> sphere_costs(const Operator<double>& M, MatrixRef<double> points);

/// A mean over the trials at each setting, and its slope on logarithmic axes.
struct Trend {
  std::vector<double> means;
  std::vector<double> standard_errors;
  double slope = 0;
};

/// How far the empirical minimum lies from the true one, with n = 100.
struct Sweep {
  std::vector<double> settings;
  Trend distance;
  Trend subspace_distance;
  /// Completion against p only: the slope of the subspace distance against √((1 − p)/p), and the
  /// multiple of that which fits best.
  double noise_slope = 0;
  double noise_factor = 0;
};

struct SweepOptions {
  std::uint64_t seed = 0;
  Index trials = 20;                ///< At least two.
  std::function<void()> poll = {};  ///< Called between trials; throw to abandon the run.
};

/// Figure 2: against m, or p for completion.
[[nodiscard]] Sweep sweep_samples(Model model, const SweepOptions& options = {});

/// Figure 3: against t, where M has the eigenvalues 2 and 2 − t. In phase retrieval ‖x‖² = t.
/// The slopes are those for t ≤ 0.5, since the gap closes again beyond t = 1.
[[nodiscard]] Sweep sweep_gap(Model model, const SweepOptions& options = {});

}  // namespace eigenscape::landscape
