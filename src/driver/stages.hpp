#pragma once

#include "driver/far_end.hpp"

namespace eigenscape::detail {

/// The runs that one target takes. While much larger values leave the last wanted one too few
/// digits, they are deflated, and the rest get a run of their own. The last run's certificate
/// covers all.
template <Scalar T>
class Stages {
 public:
  Stages(const Target<T>& target, Strategy<T> strategy, Budget& budget);

  /// The problem of the next stage, and how to go about it.
  Problem<T> pose();
  [[nodiscard]] const Strategy<T>& strategy() const { return strategy_; }
  /// Takes a stage's outcome. Returns whether another stage is to follow.
  bool advance(Problem<T>& problem, Outcome<T>& outcome);
  /// The last stage's pairs, together with those that earlier ones have settled.
  Solution<T> merged(const Problem<T>& problem, Outcome<T> outcome);

 private:
  [[nodiscard]] bool may_replace_start() const { return strategy_.start_role != StartRole::answer; }
  [[nodiscard]] bool has_guess() const { return strategy_.start.cols > 0 && may_replace_start(); }
  void start_from(ConstBlock<T> V);
  void trust_double_precision(Problem<T>& problem, Outcome<T>& outcome);
  Index count_outliers(const Problem<T>& problem, const RitzPairs<T>& pairs);
  void make_room(Problem<T>& problem, const RitzPairs<T>& pairs);
  void set_outliers_aside(const Problem<T>& problem, const RitzPairs<T>& pairs);
  void find_large_values();
  Index settle(Problem<T>& problem, const RitzPairs<T>& pairs, Index count);
  void rescue();
  bool release(const Problem<T>& problem, const RitzPairs<T>& pairs);
  bool shows_null_space(const Findings<T>& found);

  const Target<T>& target_;
  Strategy<T> strategy_;
  Budget& budget_;
  Deflation<T> deflation_;
  FarEnd<T> far_end_;
  MapPointer<T> preconditioner_ = strategy_.preconditioner;
  std::vector<Finding> settled_;  ///< The pairs of the locked vectors.
  Solution<T> solution_;
  int stage_ = 1;
  bool may_rescue_ = target_.rescue != nullptr;
  std::optional<Index> outliers_;  ///< Of this stage, once counted.
};

}  // namespace eigenscape::detail
