#pragma once

#include "solvers/lanczos/assessment.hpp"
#include "solvers/lanczos/forecast.hpp"
#include "solvers/lanczos/plan.hpp"
#include "solvers/solver.hpp"

namespace eigenscape::detail {

/// The vectors of one round of Lanczos: earlier pairs that pass the test and are locked, and the
/// Krylov decomposition that grows beside them.
template <Scalar T>
class LanczosBasis {
 public:
  /// The first block takes the round's seeds, or else the earlier pairs that are not locked.
  /// `spares` are pairs to return beyond the k wanted.
  LanczosBasis(Problem<T>& problem, Round<T>& round, const LanczosPlan& plan, Index spares);

  [[nodiscard]] Krylov<T>& krylov() { return krylov_; }
  /// Those of one more step, and of measuring the result.
  [[nodiscard]] Index products_to_go_on() const;
  /// A forecast whose first test waits until the basis can hold the wanted pairs.
  [[nodiscard]] Forecast new_forecast() const;

  /// Reports a step to the budget and the forecast. Returns the Ritz pairs if a test was due.
  const Assessment<T>* note_step(Forecast& forecast);
  /// What lost orthogonality may add to the residuals, by the last test. A trial is never
  /// restarted, so its vectors can be mended at the end.
  [[nodiscard]] double tolerated_drift() const { return plan_.is_trial ? infinity : tolerated_; }

  /// Once the pairs pass: whether the run may end, since its start has proved them or will not
  /// soon.
  bool has_finished(Forecast& forecast);
  /// After a restart, a copy would cost the proof, which saves more.
  [[nodiscard]] bool may_round() const { return witness_ == nullptr || restarts_ == 0; }
  /// From now on the products are those of the problem's rounded copy.
  void note_rounded();
  /// Gives a full trial more room, if it may have any. Returns whether it has.
  bool grow();

  /// Thick restart: keeps the best Ritz vectors, and the next block.
  void restart(const Assessment<T>& now);
  /// For another operator: the best Ritz vectors only seed a first block.
  void start_afresh(const Assessment<T>& now);

  /// The best pairs, by a Rayleigh–Ritz step on A itself.
  RitzPairs<T> measured_pairs();
  /// What there is to show when no more products can be had.
  RitzPairs<T> unmeasured_pairs();

 private:
  const Assessment<T>& assess();
  [[nodiscard]] RitzSystem<T> ritz_to_assess() const;
  /// The excess of the last wanted pair alone, which nearly always is the worst.
  double glance();
  [[nodiscard]] double excess_of(double value, double residual) const;
  [[nodiscard]] Cycle<Wide<T>> cycle_of(const Assessment<T>& now) const;
  [[nodiscard]] double drift_tolerated_by(double last_value) const;
  [[nodiscard]] double test_cost() const;
  void shrink(const Assessment<T>& now, Index kept);
  /// Leaves the best vectors at the start of the workspace, and returns how many are Ritz vectors.
  Index keep_best();
  /// Whether a fresh product with a mixture of the wanted vectors agrees with the stored ones.
  bool are_images_true(ConstBlock<T> V);

  Problem<T>& problem_;
  double margin_;
  Index spares_;
  Index locked_;
  LanczosPlan plan_;
  Tall<T> workspace_;
  Krylov<T> krylov_;
  std::vector<double> locked_ranks_;
  std::optional<Assessment<T>> latest_;  ///< Since the last restart.
  std::optional<Index> found_;           ///< Set once the best vectors are chosen.
  Witness<Wide<T>>* witness_ = nullptr;  ///< While its proof is open.
  std::optional<Index> converged_at_;    ///< The step.
  struct Attempt {
    double steps;
    double shortfall;
  };
  std::optional<Attempt> last_attempt_;  ///< At a proof.
  int restarts_ = 0;
  Index converged_ = 0;
  double excess_ = infinity;
  double tolerated_ = 0;
};

}  // namespace eigenscape::detail
