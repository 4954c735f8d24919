// From the options of any call to a budget and a strategy.
#pragma once

#include "comm/team.hpp"
#include "driver/strategy.hpp"

namespace eigenscape::detail {

/// Enough products for any problem that converges at a useful rate.
inline Index default_budget(Index n, Index k) { return 100'000 + 20 * n + 200 * k; }

/// How a call reads its options. The defaults are those of `eigenpairs` and `svd`.
struct Conventions {
  StartRole start_role = StartRole::guess;
  /// A value far below the norm must be accurate to its own size, and not just to the matrix's
  /// floor.
  bool seeks_digits = true;
  bool takes_noisy_products = false;
  bool limits_everything = true;  ///< `max_products` covers the certificate and inner solves too.
  bool checks_inverse = true;     ///< Else, beside an inverse, the matrix is only a stand-in.
  bool proves_mass = false;       ///< Only its factors show it to be definite.
  bool has_sign_leeway = false;   ///< As in `make_largest_entries_positive`.
  /// The largest values crowd as a Laplacian's smallest do, so factors may serve them too.
  bool has_crowded_top = false;
  double rough_tol = infinity;  ///< From this tolerance on, a tie within it is answer enough.
};

template <class Options>
Budget::Limits limits_of(const Options& options, const Conventions& conventions,
                         Index usual_products, const TeamPointer& team) {
  return {.max_products = options.max_products.value_or(usual_products),
          .is_strict = options.max_products && conventions.limits_everything,
          .time_limit = options.time_limit,
          .callback = options.callback,
          .poll = options.poll,
          .vote = vote_of(team)};
}

/// The strategy that these options ask for, but for its start, method and preconditioner.
template <Scalar T, class Options>
Strategy<T> strategy_of(const Options& options, const Conventions& conventions, Index n, Index k,
                        const Budget& budget) {
  return {.start_role = conventions.start_role,
          .seed = options.seed,
          .certify = options.certify,
          .failure_probability = options.failure_probability,
          .may_spend_all = budget.is_strict(),
          .probe_allowance = conventions.limits_everything ? 0 : default_budget(n, k),
          .sharpens_ties = options.tol.value_or(0) < conventions.rough_tol};
}

}  // namespace eigenscape::detail
