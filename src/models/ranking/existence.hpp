// Whether the games determine the scores and the coefficients.
#pragma once

#include "models/ranking/games.hpp"

namespace eigenscape::detail {

/// Who could gain without limit, in words. Empty if each group is strongly connected (Ford 1957).
std::string why_no_maximum(const Games& games, const Forest& groups);

/// @throws InvalidArgument if the scores and the earlier covariates can stand in for one.
void refuse_confounded(const Games& games, const Forest& groups);

}  // namespace eigenscape::detail
