#pragma once

#include "certificate/judge.hpp"
#include "eigenscape/eigenpairs.hpp"

namespace eigenscape::detail {

/// How to go about a problem.
template <Scalar T>
struct Strategy {
  Tall<T> start = {};
  std::uint64_t seed = 0;
  bool has_budget = false;  ///< The user set one, so the probes may take all that is left.
  Method method = Method::automatic;
  bool certify = true;
  double failure_probability = 1e-6;
  MapPointer<T> preconditioner = {};
  bool start_is_hint = false;  ///< It is no better than random, so it only joins the first block.
  bool only_judges = false;    ///< The start is the answer.
  Index probe_allowance = 0;   ///< Products that the budget gains once the pairs have converged.
  /// Whether the values that swamp these pairs can be taken out. If empty, they can.
  std::function<bool(const Problem<T>&, const RitzPairs<T>&)> can_make_room = {};
};

template <Scalar T>
struct Outcome {
  RitzPairs<T> pairs;
  Judgement<T> judgement = {};
  std::string method = "lanczos";
  Index escapes = 0;
  Index probe_products = 0;
  std::optional<Path<T>> path = {};
};

/// Whether the space is large enough for Lanczos or LOBPCG to find k pairs.
template <Scalar T>
bool iteration_fits(const Problem<T>& problem, Method method);

/// Whether the last wanted value needs a run without the much larger ones.
template <Scalar T>
bool is_swamped(const Problem<T>& problem, const Strategy<T>& strategy, const RitzPairs<T>& pairs) {
  return pairs.count() >= problem.k && problem.accuracy.swamps(pairs.values[problem.k - 1]) &&
         (!strategy.can_make_room || strategy.can_make_room(problem, pairs));
}

/// Alternates rounds of a solver with judgements, and takes each saddle's escape, until the pairs
/// are certified or swamped, or the run must end.
template <Scalar T>
Outcome<T> search(Problem<T>& problem, const Strategy<T>& strategy);

}  // namespace eigenscape::detail
