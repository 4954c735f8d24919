// The best of several descents, and the choice of the rank.
#pragma once

#include "models/cp/starts.hpp"

namespace eigenscape::detail {

struct CpFound {
  Vector x;  ///< Empty if the budget has ended before the first start.
  Refinement refinement{Ending::interrupted, infinity};
  Index tried = 0;
  Index agreeing = 0;
  double ridge = 0;
  bool is_degenerate = false;
};

struct CpRank {
  Index rank = 1;
  double error = infinity;  ///< On the entries that were held out.
  CpFound trial = {};       ///< The fit of the others.
};

/// From `model.starts` starts. A degenerate fit is made again with a ridge, unless one was given.
CpFound best_cp(CpCost& cost, const std::vector<Matrix<double>>& bases, const CpOptions& model,
                const FitOptions& options);

/// The rank, up to `most`, after which held-out entries are predicted less than 1% better.
CpRank held_out_rank(const Seen& seen, Index most, const CpOptions& model, FitJob& job);

}  // namespace eigenscape::detail
