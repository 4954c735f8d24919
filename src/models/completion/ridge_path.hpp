// The schedules on which alternating least squares changes its ridge.
#pragma once

#include "core/budget.hpp"
#include "refine/als.hpp"
#include "refine/refinement.hpp"

namespace eigenscape::detail {

/// What has been done to the columns before the fit.
struct Adaptation {
  bool is_scaled = false;   ///< An offset for each row would then mean nothing.
  bool is_centred = false;  ///< The columns' offsets then mend their means, and must not be shrunk.
};

/// The fit of a mean and offsets alone, each side shrunk as empirical Bayes suggests.
struct Baseline {
  double mean = 0;
  std::array<std::vector<double>, 2> offsets;
  std::array<double, 2> ridges = {};
  double error = 0;  ///< RMS.

  static Baseline of(const Observations& seen, Adaptation columns);
};

class RidgePath {
 public:
  /// `top` is the largest singular value of the entries that the factors have to fit. A ridge of
  /// that size would erase them. The baseline is null if there are no offsets.
  RidgePath(Als& als, double top, const Baseline* baseline, double tol, Budget& budget);

  /// Fades the ridge away. If the data are noisy it ends early, unless it `persists`.
  Refinement fade_away(bool persists);
  /// Fades to this ridge, and converges there: roughly, if entries are held out.
  Refinement fit_at(double ridge);
  /// Finds the ridge that predicts the held-out entries best, and stays at that fit of the others.
  Refinement choose_ridge();
  /// The same from a fit of all entries without a ridge, whose basin it keeps.
  Refinement choose_ridge_from_below();
  /// Then converges at that ridge on all entries.
  Refinement settle_on_all();
  /// For a fit that another method makes exact.
  void drop_ridge() { ridge_ = 0; }

  [[nodiscard]] Ridges ridges() const;
  [[nodiscard]] double validation_error() const { return validation_error_; }
  [[nodiscard]] Refinement outcome(Ending ending, double squares) const;
  /// The RMS error of the held-out entries, over that of the others.
  [[nodiscard]] double overfit() const { return overfit_; }

 private:
  struct Trial {
    double ridge = 0;
    double squares = infinity;  ///< Of the held-out errors.
    std::vector<double> factors = {};
  };

  /// Keeps the present fit if it is the best so far.
  bool improves(Trial& best) const;
  /// Settles at higher and higher ridges, while the held-out entries gain.
  Refinement raise_ridge(double lowest);
  /// Returns false if the budget is spent.
  bool sweep(double fade, double lowest = 0, double relaxation = 1);
  bool fading_sweep(double lowest = 0);
  Ending settle(double flat);
  [[nodiscard]] double misfit() const { return std::sqrt(errors_.fitted / squares_); }
  /// The largest singular value of noise with this RMS size on the entries seen.
  [[nodiscard]] double noise_edge(double size) const;
  [[nodiscard]] double held_out_count() const;
  [[nodiscard]] bool is_in_the_noise() const;

  Als& als_;
  const Observations& seen_;
  const Baseline* baseline_;
  double tol_;
  Budget& budget_;
  double top_;
  double squares_;  ///< Of the entries.
  double ridge_;
  double fade_;  ///< For each half of a sweep.
  LineFitErrors errors_{infinity, infinity};
  double previous_misfit_ = infinity;
  Index sweeps_ = 0;
  double validation_error_ = infinity;
  double overfit_ = 1;
  bool beats_a_constant_ = true;
};

}  // namespace eigenscape::detail
