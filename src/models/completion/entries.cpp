#include "models/completion/entries.hpp"

#include <numeric>

#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "operators/linear_map.hpp"

namespace eigenscape::detail {
namespace {

constexpr Index most_observations = 1'000'000'000;

/// Sorts each line and averages its repeats. Returns how many entries that removes.
Index merge_repeats(SparseMatrix<double>& S) {
  std::vector<std::pair<std::int32_t, double>> line;
  std::int32_t kept = 0;
  for (Index i = 0; i < S.rows; ++i) {
    const std::int32_t first = std::exchange(S.offsets[i], kept);
    const std::int32_t last = S.offsets[i + 1];
    const auto begin = S.indices.begin();
    if (first == kept &&
        std::adjacent_find(begin + first, begin + last, std::greater_equal{}) == begin + last) {
      kept = last;
      continue;
    }
    line.clear();
    for (std::int32_t p = first; p < last; ++p) {
      line.emplace_back(S.indices[p], S.values[p]);
    }
    std::ranges::sort(line);
    for (auto run = line.begin(), end = run; run != line.end(); run = end) {
      double sum = 0;
      for (; end != line.end() && end->first == run->first; ++end) {
        sum += end->second;
      }
      S.indices[kept] = run->first;
      S.values[kept++] = sum / static_cast<double>(end - run);
    }
  }
  const Index removed = std::exchange(S.offsets.back(), kept) - kept;
  S.indices.resize(kept);
  S.values.resize(kept);
  return removed;
}

/// The symmetric matrix that has each entry of visit(add) and its mirror image.
template <class Visit>
SparseMatrix<double> mirrored_entries(Index lines, Visit visit) {
  SparseMatrix<double> S{lines, lines, std::vector<std::int32_t>(lines + 1)};
  Index count = 0;
  visit([&](Index i, Index j, double /*value*/) {
    if (++count > most_observations) {
      refuse("there are more than ", most_observations, " entries. Fit a sample of them.");
    }
    ++S.offsets[i + 1];
    S.offsets[j + 1] += i != j ? 1 : 0;
  });
  require_memory(48 * static_cast<double>(count), "the completion", "Fit a sample of the entries.");
  std::partial_sum(S.offsets.begin(), S.offsets.end(), S.offsets.begin());
  S.indices.resize(S.offsets.back());
  S.values.resize(S.offsets.back());
  std::vector<std::int32_t> next = S.offsets;
  const auto put = [&](Index line, Index other, double value) {
    S.indices[next[line]] = static_cast<std::int32_t>(other);
    S.values[next[line]++] = value;
  };
  visit([&](Index i, Index j, double value) {
    put(i, j, value);
    if (i != j) {
      put(j, i, value);
    }
  });
  return S;
}

template <class Visit>
void for_row_entries(const Observations& seen, Visit visit) {
  for (Index i = 0; i < seen.height; ++i) {
    for (Index p = seen.offsets[i]; p < seen.offsets[i + 1]; ++p) {
      visit(i, seen.indices[p] - seen.lines(column_side).first, seen.values[p]);
    }
  }
}

bool looks_symmetric(const Observations& seen) {
  Index above = 0;
  Index below = 0;
  Index matches = 0;
  Index clashes = 0;
  for_row_entries(seen, [&](Index i, Index j, double value) {
    above += i < j ? 1 : 0;
    below += i > j ? 1 : 0;
    if (i >= j || clashes > 0) {
      return;
    }
    const auto last = seen.indices.begin() + seen.offsets[j + 1];
    const auto mirror = std::lower_bound(last - seen.length(j), last, seen.height + i);
    if (mirror != last && *mirror == seen.height + i) {
      ++(std::abs(seen.values[mirror - seen.indices.begin()] - value) <= 1e-7 ? matches : clashes);
    }
  });
  return clashes == 0 && (matches > 0 || (above == 0) != (below == 0));
}

}  // namespace

Observations observed_entries(const Operator<double>& Y, std::optional<bool> symmetric) {
  const StoredMatrix<double>* stored = Y.undivided_map()->entries();
  if (stored == nullptr) {
    refuse("an operator has no entries to complete. Pass a sparse matrix, or NaN for each hole.");
  }
  const Index m = Y.rows();
  const Index n = Y.cols();
  if (symmetric.value_or(false) && m != n) {
    refuse("the matrix is ", m, " x ", n, ", so it cannot be symmetric. Leave that option out.");
  }
  if (m + n > most_observations) {
    refuse("the matrix is ", m, " x ", n, ". Number its rows and columns without gaps.");
  }
  require_memory(1e3 * static_cast<double>(m + n), text("a ", m, " x ", n, " completion"),
                 "Number the rows and columns without gaps.");
  const bool has_holes = stored->is_dense();
  double largest = 0;
  Observations seen{mirrored_entries(m + n, [&](auto add) {
    stored->visit([&](Index i, Index j, double value) {
      if (std::isfinite(value)) {
        largest = std::max(largest, std::abs(value));
        add(i, m + j, value);
      } else if (!has_holes || !std::isnan(value)) {
        refuse("entry [", i, ", ", j, "] (indices from 0) is ", value,
               ". Leave it out: only a dense matrix marks its holes, with NaN.");
      }
    });
  })};
  seen.height = m;
  seen.width = n;
  seen.unit = largest > 0 ? std::ldexp(1.0, std::max(std::ilogb(largest), -1000)) : 1;
  for (double& value : seen.values) {
    value *= 1 / seen.unit;
  }
  seen.repeats = merge_repeats(seen) / 2;
  seen.count = seen.offsets[m];
  if (symmetric ? *symmetric : m == n && looks_symmetric(seen)) {
    static_cast<SparseMatrix<double>&>(seen) =
        mirrored_entries(n, [&](auto add) { for_row_entries(seen, add); });
    seen.is_symmetric = true;
    seen.count -= merge_repeats(seen) / 2;
  }
  return seen;
}

}  // namespace eigenscape::detail
