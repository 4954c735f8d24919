// Whether the entries fix an exact completion, and if not, which lines they leave open.
#pragma once

#include "core/budget.hpp"
#include "eigenscape/fit.hpp"
#include "refine/als.hpp"

namespace eigenscape::detail {

/// An exact fit counts as fixed where the entries magnify its misfit to no more than this.
inline constexpr double tolerable_error = 1e-4;

struct LooseLines {
  /// Whether they fix all but the lines that have fewer entries than unknowns.
  bool is_rest_unique = false;
  bool has_loose_block = false;  ///< Some of the lines named have entries to spare.
  /// By side. Empty if all is fixed, and also if no part is more to blame than another.
  std::array<std::vector<Index>, 2> lines = {};

  [[nodiscard]] bool is_unique() const {
    return is_rest_unique && lines[row_side].empty() && lines[column_side].empty();
  }
};

/// Whether the lines fall into blocks that few entries join. Alternating least squares is then slow
/// to align them, and held-out entries do not show it.
bool has_bottleneck(const Observations& pattern, std::uint64_t seed, Budget& budget);

/// Those in blocks that the pattern would not tie to the rest, whatever the values of a matrix like
/// this fit. Single lines with few entries do not count.
std::array<std::vector<Index>, 2> find_loose_blocks(const Observations& pattern, const Als& als,
                                                    const FitOptions& options, Budget& budget);

/// For a pattern from `two_sided`.
LooseLines find_loose_lines(const Observations& pattern, const Als& als, double misfit,
                            const FitOptions& options, Budget& budget);

}  // namespace eigenscape::detail
