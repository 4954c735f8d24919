#pragma once

#include "certificate/judge.hpp"
#include "eigenscape/eigenpairs.hpp"

namespace eigenscape::detail {

/// What the start vectors are to a run.
enum class StartRole {
  hint,    ///< No better than random, so they only join the first block.
  guess,   ///< Near the answer, but perhaps blind to a part of it.
  answer,  ///< To be judged, and not improved.
};

/// How to go about a problem.
template <Scalar T>
struct Strategy {
  Tall<T> start = {};
  StartRole start_role = StartRole::guess;
  std::uint64_t seed = 0;
  Method method = Method::automatic;
  MapPointer<T> preconditioner = {};
  bool certify = true;
  double failure_probability = 1e-6;
  bool may_spend_all = false;  ///< The probes may take all that the budget has left.
  Index probe_allowance = 0;   ///< Products that the budget gains once the pairs have converged.
  bool sharpens_ties = true;   ///< Further digits are spent on telling a tie from a gap.
  /// Whether the values that dominate these pairs can be taken out. If empty, they can.
  std::function<bool(const Problem<T>&, const RitzPairs<T>&)> can_deflate = {};

  [[nodiscard]] bool is_warm() const { return start.cols > 0 && start_role != StartRole::hint; }
};

/// Whether the last wanted value needs a run without the much larger ones.
template <Scalar T>
bool needs_deflation(const Problem<T>& problem, const Strategy<T>& strategy,
                     const RitzPairs<T>& pairs) {
  return pairs.count() >= problem.k &&
         problem.accuracy().needs_deflation(pairs.values[problem.k - 1]) &&
         (!strategy.can_deflate || strategy.can_deflate(problem, pairs));
}

/// What a search has found, in the problem's working units.
template <Scalar T>
struct Outcome {
  RitzPairs<T> pairs;
  Judgement<T> judgement = {};
  std::string_view method = "lanczos";
  Index escapes = 0;
  Index probe_products = 0;
  std::optional<Path<T>> path = {};
};

}  // namespace eigenscape::detail
