#pragma once

#include "models/communities/embedding.hpp"

namespace eigenscape::detail {

inline constexpr Index most_suggested = 64;

struct SuggestedCount {
  Index k = 1;
  double width = 0;  ///< Of the widest gap, between roots of the Laplacian's values.
  bool is_clear = false;
};

/// How many communities the spectrum shows, at whichever strength shows them best.
SuggestedCount suggest_count(const Network& graph, CommunityOptions options, Budget& budget);

}  // namespace eigenscape::detail
