#pragma once

#include "certificate/start_block.hpp"
#include "eigenscape/certificate.hpp"
#include "solvers/ritz_pairs.hpp"

namespace eigenscape::detail {

/// Where the best rank outside the wanted vectors lies, in working units.
template <Scalar T>
struct Judgement {
  Verdict verdict = Verdict::undecided;
  double estimate = -infinity;
  double bound = infinity;
  double failure_probability = 0;
  Tall<T> escapes = {};  ///< At a saddle: directions that beat the last vector, the best first.
};

enum class Question {
  verdict,
  verdict_or_near_tie,  ///< Answers "tie" without proof if the pairs themselves show one.
  anything_missed,      ///< Answers "optimal" for a tie too, which takes fewer steps.
};

/// Ranks that differ by less than this cannot be told apart.
template <Scalar T>
double slack(const Problem<T>& problem, const RitzPairs<T>& pairs) {
  return pairs.block_residual + problem.accuracy().floor();
}

/// Judges the answers of one run. Each judgement draws fresh probes, and together they are wrong
/// with at most the given probability.
template <Scalar T>
class Judge {
 public:
  Judge(Problem<T>& problem, std::uint64_t seed, double failure_probability)
      : problem_(problem),
        seed_(seed),
        draws_{seed, Stream::certificate, Distribution::gaussian},
        failure_probability_(failure_probability) {}

  /// Probes for at most `passes` passes. The residual test is the caller's.
  Judgement<T> examine(const RitzPairs<T>& pairs, Question question, Index passes);

  /// For a first round from random vectors alone, or null where its start could prove nothing. If
  /// it does, `examine` needs no probes.
  Witness<Wide<T>>* witness();

 private:
  [[nodiscard]] std::optional<Judgement<T>> by_start_block(const RitzPairs<T>& pairs) const;
  /// The shares 1/2, 1/6, 1/12, … of what the start block leaves of the failure probability.
  double next_share();

  Problem<T>& problem_;
  std::uint64_t seed_;
  std::optional<StartBlock<Wide<T>>> start_block_;
  RandomColumns draws_;
  double failure_probability_;
  int drawn_ = 0;
};

/// The judgement where the next eigenvalue is known.
template <Scalar T>
Judgement<T> judge_against(const Problem<T>& problem, const RitzPairs<T>& pairs, double next_rank) {
  const double gap = problem.rank(pairs.values[problem.k - 1]) - next_rank;
  return {gap > slack(problem, pairs) ? Verdict::optimal : Verdict::tie, next_rank,
          next_rank + problem.accuracy().floor()};
}

}  // namespace eigenscape::detail
