#include "models/completion/rigidity.hpp"

#include <numeric>

#include "estimate/uniqueness.hpp"
#include "models/completion/tangent.hpp"

namespace eigenscape::detail {
namespace {

using LineSet = std::vector<bool>;

/// A sample of lines with this many entries for each unknown of a line is easy to test.
constexpr double sampled_entries = 6;
/// Rounding counts as this much misfit.
constexpr double least_misfit = 1e-9;
/// A step moves a line, or a stress loads an entry, from this share of the typical size on.
constexpr double perceptible = 1e-3;

/// Drops the lines with at most k entries among those left. They carry no stress.
LineSet peeled(const Observations& pattern, LineSet kept, Index k) {
  std::vector<Index> counts(pattern.rows);
  std::vector<Index> dropped;
  for (Index line = 0; line < pattern.rows; ++line) {
    for (Index p = pattern.offsets[line]; kept[line] && p < pattern.offsets[line + 1]; ++p) {
      counts[line] += kept[pattern.indices[p]] ? 1 : 0;
    }
    if (kept[line] && counts[line] <= k) {
      dropped.push_back(line);
    }
  }
  while (!dropped.empty()) {
    const Index line = dropped.back();
    dropped.pop_back();
    kept[line] = false;
    for (Index p = pattern.offsets[line]; p < pattern.offsets[line + 1]; ++p) {
      if (kept[pattern.indices[p]] && --counts[pattern.indices[p]] == k) {
        dropped.push_back(pattern.indices[p]);
      }
    }
  }
  return kept;
}

/// Whether the regressors of the line's entries in `fixed` lines span all directions, each
/// adding more than the share `independent` of a typical square.
bool is_pinned(const Observations& pattern, const Matrix<double>& F, const LineSet& fixed,
               Index line, double independent, Matrix<double>& basis) {
  const Index k = F.cols();
  const auto others = static_cast<double>(line < pattern.height ? pattern.width : pattern.height);
  Index found = 0;
  for (Index p = pattern.offsets[line]; p < pattern.offsets[line + 1] && found < k; ++p) {
    if (!fixed[pattern.indices[p]]) {
      continue;
    }
    double* v = &basis(0, found);
    for (Index s = 0; s < k; ++s) {
      v[s] = F(pattern.indices[p], s);
    }
    for (Index j = 0; j < found; ++j) {
      const double along = std::inner_product(v, v + k, &basis(0, j), 0.0);
      std::transform(v, v + k, &basis(0, j), v, [=](double a, double b) { return a - along * b; });
    }
    if (const double squares = std::inner_product(v, v + k, v, 0.0);
        squares * others > independent) {
      std::transform(v, v + k, v, [norm = std::sqrt(squares)](double a) { return a / norm; });
      ++found;
    }
  }
  return found == k;
}

/// Adds each line that a linear solve gets from those that are fixed.
LineSet closure(const Observations& pattern, const Matrix<double>& F, LineSet fixed,
                double misfit) {
  const double independent = std::pow(std::max(misfit, least_misfit) / tolerable_error, 2);
  Matrix<double> basis(F.cols(), F.cols());
  LineSet is_waiting(pattern.rows, true);
  std::vector<Index> waiting(pattern.rows);
  std::iota(waiting.begin(), waiting.end(), 0);
  for (std::size_t next = 0; next < waiting.size(); ++next) {
    const Index line = waiting[next];
    is_waiting[line] = false;
    if (fixed[line] || !is_pinned(pattern, F, fixed, line, independent, basis)) {
      continue;
    }
    fixed[line] = true;
    for (Index p = pattern.offsets[line]; p < pattern.offsets[line + 1]; ++p) {
      if (const Index other = pattern.indices[p]; !fixed[other] && !is_waiting[other]) {
        is_waiting[other] = true;
        waiting.push_back(other);
      }
    }
  }
  return fixed;
}

Index longest_row(const Observations& pattern) {
  Index longest = 0;
  for (Index row = 0; row < pattern.height; ++row) {
    longest = pattern.length(row) > pattern.length(longest) ? row : longest;
  }
  return longest;
}

/// The lines whose entries a free step leaves as they are, in the block of the longest row.
LineSet unmoved(const Observations& core, const Matrix<double>& change) {
  constexpr Index most_anchors = 9;
  const auto entries_of = [&](Index line) {
    return std::span(core.indices).subspan(core.offsets[line], core.length(line));
  };
  const Index row = longest_row(core);
  const Index column =
      std::ranges::max(entries_of(row), {}, [&](Index line) { return core.length(line); });
  const Stacking shape = stacking_of(core);
  const double typical = std::sqrt(matrix_inner(change, change, shape) /
                                   static_cast<double>(core.height * core.width));
  LineSet kept(core.rows);
  for (Index line = 0; line < core.rows; ++line) {
    // A few anchors may lie in another block, so the majority decides.
    const auto anchors = entries_of(line < core.height ? row : column);
    const Index count = std::min(most_anchors, std::ssize(anchors));
    Index moved = 0;
    for (Index a = 0; a < count; ++a) {
      double entry = 0;
      for (Index s = 0; s < change.cols(); ++s) {
        entry += change(line, s) * change(anchors[a * std::ssize(anchors) / count], s);
      }
      moved += std::abs(entry) > perceptible * typical ? 1 : 0;
    }
    kept[line] = core.length(line) > 0 && 2 * moved < count;
  }
  return kept;
}

/// The lines that stressed entries join to the longest row.
LineSet stressed(const Observations& core, const Vector& stress) {
  const double typical = std::sqrt(dot(stress, stress) / static_cast<double>(stress.size()));
  LineSet kept(core.rows);
  core.reach(longest_row(core), kept,
             [&](Index p) { return std::abs(stress[p]) > perceptible * typical; });
  return kept;
}

/// Random lines, as few as leave each its `sampled_entries`. Nothing if that would save little.
std::optional<LineSet> sample_of(const Observations& pattern, Index k, std::uint64_t seed) {
  const double each = sampled_entries * static_cast<double>(k) / pattern.offsets[pattern.height];
  const std::array shares{std::min(1.0, each * static_cast<double>(pattern.width)),
                          std::min(1.0, each * static_cast<double>(pattern.height))};
  if (shares[0] * shares[1] > 0.5) {
    return std::nullopt;
  }
  const RandomColumn draws({seed, Stream::refinement}, 1);
  LineSet kept(pattern.rows);
  for (Index line = 0; line < pattern.rows; ++line) {
    kept[line] = std::abs(draws.at<double>(line)) < shares[line < pattern.height ? 0 : 1];
  }
  return kept;
}

/// Tests the core of these lines, and goes on from there by linear solves.
LooseLines test_from(const LineSet& lines, const Observations& pattern, const Als& als,
                     double misfit, const FitOptions& options, Budget& budget) {
  const Matrix<double> F = orthonormal_regressors(als, pattern);
  LineSet fixed = peeled(pattern, lines, F.cols());
  const Observations core = pattern.two_sided(fixed);
  if (core.indices.empty() || !budget.affords(F.cols())) {
    return {};
  }
  const EntryTangent tangent(core, als, std::nullopt, budget);
  const auto [verdict, witness] = test_uniqueness(tangent, options, budget);
  if (verdict != Rigidity::unique && (verdict == Rigidity::untested || witness.empty())) {
    return {};
  }
  if (verdict != Rigidity::unique) {
    fixed = verdict == Rigidity::flexible ? unmoved(core, tangent.change(witness))
                                          : stressed(core, witness);
  }
  fixed = closure(pattern, F, std::move(fixed), misfit);
  LooseLines found{verdict == Rigidity::unique, verdict != Rigidity::unique};
  for (Index line = 0; line < pattern.rows; ++line) {
    if (!fixed[line]) {
      const Side side = line < pattern.height ? row_side : column_side;
      found.lines[side].push_back(line - pattern.lines(side).first);
      found.is_rest_unique = found.is_rest_unique && pattern.length(line) < F.cols();
    }
  }
  return std::ranges::count(fixed, true) > 0 ? found : LooseLines{};
}

}  // namespace

bool has_bottleneck(const Observations& pattern, std::uint64_t seed, Budget& budget) {
  // Entries at random leave the second value of the normalised pattern below this, unless they are
  // scarce.
  constexpr double narrow = 0.6;
  constexpr CgLimits limits{1e-4, 25};
  Vector roots(pattern.rows);
  for (Index line = 0; line < pattern.rows; ++line) {
    roots[line] = std::sqrt(pattern.length(line));
  }
  Vector weights(pattern.values.size());
  pattern.for_entries(
      [&](Index line, Index p) { weights[p] = 1 / (roots[line] * roots[pattern.indices[p]]); });
  const Operator<double> W(
      SparseRef<double>{pattern.rows, pattern.rows, pattern.offsets, pattern.indices, weights});
  // narrow − W is definite away from the leading vector, unless there is a second value above it.
  const auto apply = [&](const Vector& x, Vector& y) {
    budget.count_pass(1);
    W.map()->apply(as_column<double>(x), {y.data(), std::ssize(y), 1});
    update(y, narrow, x, -1);
    update(y, dot(x, roots) / dot(roots, roots), roots);
  };
  const Vector start = random_vector(pattern.rows, {{seed, Stream::refinement}, 2});
  return conjugate_gradients({apply}, start, limits, budget).least <= 0;
}

std::array<std::vector<Index>, 2> find_loose_blocks(const Observations& pattern, const Als& als,
                                                    const FitOptions& options, Budget& budget) {
  Als generic(als.seen(), als.rank(), als.mean());
  RandomColumns random{options.seed, Stream::refinement};
  for (const Side side : {row_side, column_side}) {
    Matrix<double> F(als.factor(side).rows, als.rank());
    cpu_space<double>(F.rows()).fill_random(F.view(), random);
    copy_rows<double>(generic.factor(side), F);
  }
  LooseLines found = test_from(LineSet(pattern.rows, true), pattern, generic, 0, options, budget);
  // A few stray lines are common in real tables, and the ridge deals with them.
  constexpr double least_share = 0.02;
  const auto is_long = [&](Index line) { return pattern.length(line) > 2 * (als.rank() + 1); };
  Index count = 0;
  for (const Side side : {row_side, column_side}) {
    count += std::ranges::count_if(found.lines[side],
                                   [&](Index i) { return is_long(pattern.lines(side).first + i); });
  }
  Index all = 0;
  for (Index line = 0; line < pattern.rows; ++line) {
    all += is_long(line) ? 1 : 0;
  }
  return found.has_loose_block &&
                 static_cast<double>(count) > least_share * static_cast<double>(all)
             ? std::move(found.lines)
             : LooseLines{}.lines;
}

LooseLines find_loose_lines(const Observations& pattern, const Als& als, double misfit,
                            const FitOptions& options, Budget& budget) {
  // What a part of the entries fixes, all of them do.
  if (const auto sample = sample_of(pattern, als.rank() + (als.mean() ? 1 : 0), options.seed)) {
    if (LooseLines found = test_from(*sample, pattern, als, misfit, options, budget);
        found.is_rest_unique) {
      return found;
    }
  }
  return test_from(LineSet(pattern.rows, true), pattern, als, misfit, options, budget);
}

}  // namespace eigenscape::detail
