// How the tree of fronts is shared among threads.
#pragma once

#include "core/range.hpp"
#include "factor/elimination.hpp"

namespace eigenscape::detail {

/// A run of fronts. Those of wave 0 are whole subtrees, and any other is a chain that needs only
/// branches of earlier waves.
struct Branch {
  Range fronts;
  Index wave = 0;
  double work = 0;
  Index entries = 0;  ///< Of L, without delays.
};

/// In postorder. Too small a tree is one branch.
std::vector<Branch> branches_of(const Fronts& fronts, int threads);

/// Runs job(0) … job(count − 1), which are taken in that order. The caller's thread alone polls.
/// The first exception stops each other job at its poller's next turn, and is thrown again here.
void run_jobs(Index count, int threads, const Poll& poll,
              const std::function<void(Index, Poller&)>& job);

}  // namespace eigenscape::detail
