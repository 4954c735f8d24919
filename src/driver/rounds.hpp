#pragma once

#include "driver/strategy.hpp"
#include "solvers/solver.hpp"

namespace eigenscape::detail {

inline constexpr Index unlimited_passes = std::numeric_limits<std::int32_t>::max();

/// Decides what a solver's next round is for, and what to keep of it. Warm starts, escapes from
/// saddles and sharpened ties are all further rounds of the same method.
template <Scalar T>
class Rounds {
 public:
  Rounds(Problem<T>& problem, const Strategy<T>& strategy, Solver<T>& solver);

  /// Judges the pairs if they have converged. Nothing if no further round would help.
  std::optional<Round<T>> next();
  /// The result of the round that `next` has asked for.
  void take(RitzPairs<T> found);

  [[nodiscard]] bool has_pairs() const { return pairs().count() >= k_; }
  Outcome<T> finish();

 private:
  enum class Aim { converge, sharpen, escape, stop };

  [[nodiscard]] const RitzPairs<T>& pairs() const { return outcome_.pairs; }
  [[nodiscard]] const Accuracy& accuracy() const { return problem_.accuracy(); }
  [[nodiscard]] double excess() const { return pairs().excess(k_, accuracy()); }
  [[nodiscard]] double rank(Index i) const { return problem_.rank(pairs().values[i]); }

  Aim choose_aim();
  Aim if_affordable(Aim aim);
  void adopt(RitzPairs<T> better);
  /// These two return whether to go on.
  bool take_converging(RitzPairs<T> found);
  bool take_escape(RitzPairs<T> found);
  void take_sharpened(RitzPairs<T> found);

  void examine();
  void filter_probes();
  [[nodiscard]] bool may_miss_values() const;
  [[nodiscard]] Index places_at_risk() const;
  [[nodiscard]] double sharper_ceiling() const;
  [[nodiscard]] bool may_sharpen() const;

  Problem<T>& problem_;
  Budget& budget_;
  const Strategy<T>& strategy_;
  Solver<T>& solver_;
  Index k_;
  Judge<T> judge_;
  double margin_;  ///< The share of the tolerance that estimated residuals may use.
  Outcome<T> outcome_;
  Tall<T> hint_;
  Aim aim_ = Aim::converge;
  double excess_before_ = infinity;
  int futile_rounds_ = 0;
  int sharpenings_ = 0;
};

}  // namespace eigenscape::detail
