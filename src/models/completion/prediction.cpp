// What a finished completion offers: entries, new rows and rankings.
#include "models/completion/prediction.hpp"

#include <numeric>

#include "backend/host.hpp"
#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "eigenscape/completion.hpp"
#include "models/completion/entries.hpp"
#include "models/completion/spread.hpp"
#include "models/completion/units.hpp"

namespace eigenscape {
namespace detail {
namespace {

void check_parts(const Completion& fit) {
  if (fit.left.cols() != fit.right.cols() || fit.left.rows() * fit.right.rows() == 0 ||
      std::ssize(fit.row_offsets) != fit.left.rows() ||
      std::ssize(fit.column_offsets) != fit.right.rows() ||
      (!fit.column_scales.empty() && std::ssize(fit.column_scales) != fit.right.rows())) {
    refuse("the completion's factors and offsets disagree in shape. Fit it again.");
  }
}

bool has_spread(const Completion& fit) {
  return std::ssize(fit.spread.rows) == fit.left.rows() + 1 &&
         fit.spread.row_leverages.size() == fit.spread.rows.size() &&
         std::ssize(fit.spread.column_leverages) == fit.right.rows() + 1;
}

std::vector<double> column_means(const Matrix<double>& X) {
  std::vector<double> means(X.cols());
  for (Index j = 0; j < X.cols(); ++j) {
    means[j] = std::reduce(&X(0, j), &X(0, j) + X.rows()) / static_cast<double>(X.rows());
  }
  return means;
}

void check_indices(std::span<const Index> indices, Index size, std::string_view noun) {
  for (const Index& index : indices) {
    if (index < Completion::unseen || index >= size) {
      refuse("the ", noun, " index at position ", &index - indices.data(), " is ", index,
             ". Choose it from 0 to ", size - 1, ", or -1 for a ", noun, " that is unseen.");
    }
  }
}

}  // namespace

std::vector<Index> thin_lines(const Observations& seen, Side side, Index most) {
  std::vector<Index> thin;
  const Range lines = seen.lines(side);
  for (Index i = 0; i < lines.size(); ++i) {
    if (seen.length(lines.first + i) <= most) {
      thin.push_back(i);
    }
  }
  return thin;
}

void fill_empty_lines(const Observations& seen, Side side, View<double> factor) {
  const std::vector<Index> empty = thin_lines(seen, side, 0);
  for (Index j = 0; j < factor.cols && !empty.empty(); ++j) {
    double sum = 0;
    for (Index i = 0; i < factor.rows; ++i) {
      sum += factor(i, j);
    }
    for (const Index i : empty) {
      factor(i, j) = sum / static_cast<double>(factor.rows - std::ssize(empty));
    }
  }
}

std::vector<double> offsets_of(const Als& als, Side side, double unit) {
  std::vector<double> offsets(als.offsets(side).rows);
  for (Index i = 0; i < std::ssize(offsets); ++i) {
    offsets[i] = unit * als.offsets(side)(i, 0);
  }
  return offsets;
}

}  // namespace detail

std::vector<double> Completion::predict(std::span<const Index> rows,
                                        std::span<const Index> cols) const {
  using namespace detail;
  check_parts(*this);
  if (rows.size() != cols.size()) {
    refuse("there are ", rows.size(), " row indices but ", cols.size(),
           " column indices. Give one of each for every entry.");
  }
  check_indices(rows, left.rows(), "row");
  check_indices(cols, right.rows(), "column");
  const auto average_for = [](std::span<const Index> indices, const Matrix<double>& factor) {
    return std::ranges::count(indices, unseen) > 0 ? column_means(factor) : std::vector<double>{};
  };
  const std::vector<double> average_row = average_for(rows, left);
  const std::vector<double> average_column = average_for(cols, right);
  std::vector<double> entries(rows.size());
  for_rows(Cpu{}, std::ssize(rows), 8 * left.cols(), [&](Range range) {
    for (Index p = range.first; p < range.last; ++p) {
      const Index i = rows[p];
      const Index j = cols[p];
      double sum =
          mean + (i != unseen ? row_offsets[i] : 0) + (j != unseen ? column_offsets[j] : 0);
      for (Index s = 0; s < left.cols(); ++s) {
        sum += (i != unseen ? left(i, s) : average_row[s]) *
               (j != unseen ? right(j, s) : average_column[s]);
      }
      entries[p] = sum;
    }
  });
  return entries;
}

Intervals Completion::interval(std::span<const Index> rows, std::span<const Index> cols) const {
  const std::vector<double> entries = predict(rows, cols);
  if (!detail::has_spread(*this)) {
    detail::refuse(
        "this fit has no intervals: it is not refined, or an earlier version saved it. "
        "Fit it again.");
  }
  Intervals found{entries, entries};
  for (std::size_t p = 0; p < entries.size(); ++p) {
    const Index i = rows[p] != unseen ? rows[p] : left.rows();
    const Index j = cols[p] != unseen ? cols[p] : right.rows();
    const double variance = 1 + spread.row_leverages[i] + spread.column_leverages[j];
    // The unit of a new column could be any.
    const double scale = column_scales.empty() ? 1
                         : j < right.rows()    ? column_scales[j]
                                               : detail::infinity;
    const double width = std::isfinite(variance * scale)
                             ? spread.rows[i] * std::sqrt(variance) * scale
                             : detail::infinity;
    found.lower[p] -= width;
    found.upper[p] += width;
  }
  return found;
}

Completion Completion::fold_in(const Operator<double>& observed) const {
  using namespace detail;
  check_parts(*this);
  if (observed.cols() != right.rows()) {
    refuse("the new rows have ", observed.cols(), " columns, but the fit has ", right.rows(),
           ". Give them the same columns.");
  }
  Observations seen = observed_entries(observed, false);
  const Index rank = left.cols();
  const double root = std::sqrt(seen.unit);
  const auto scale = [&](Index j) { return column_scales.empty() ? 1 : column_scales[j]; };
  // Without row offsets, the columns' own are taken out of the entries.
  if (!offset_ridge) {
    seen.for_entries([&](Index line, Index p) {
      seen.values[p] -=
          column_offsets[std::max<Index>(line, seen.indices[p]) - seen.height] / seen.unit;
    });
  }
  if (!column_scales.empty()) {
    divide_columns(seen, column_scales);
  }
  Als als(seen, rank, offset_ridge ? std::optional(mean / seen.unit) : std::nullopt);
  for (Index j = 0; j < right.rows(); ++j) {
    als.offsets(column_side)(j, 0) = offset_ridge ? column_offsets[j] / seen.unit : 0;
    for (Index s = 0; s < rank; ++s) {
      als.factor(column_side)(j, s) = right(j, s) / root / scale(j);
    }
  }
  const Ridges ridges{ridge / seen.unit, {offset_ridge.value_or(0), 0}};
  als.fit(row_side, ridges);

  Completion fit = *this;
  fit.symmetric = false;
  fit.left = Matrix<double>(seen.height, rank);
  const std::vector<double> average = column_means(left);
  for (Index s = 0; s < rank; ++s) {
    for (Index i = 0; i < seen.height; ++i) {
      fit.left(i, s) = seen.length(i) > 0 ? root * als.factor(row_side)(i, s) : average[s];
    }
  }
  fit.row_offsets = offsets_of(als, row_side, seen.unit);
  fit.thin_rows = thin_lines(seen, row_side, rank);
  fit.loose_rows = ridge > 0 ? std::vector<Index>{} : thin_lines(seen, row_side, rank - 1);
  if (has_spread(*this)) {
    fit.spread.rows.assign(seen.height + 1, spread.rows.back());
    fit.spread.row_leverages =
        leverages_of(als, row_side, ridges, mean_squares(left, spread.rows.back() / 2 / root));
    fit.spread.row_leverages.back() = spread.row_leverages.back();
    for (Index i = 0; i < seen.height; ++i) {
      double& leverage = fit.spread.row_leverages[i];
      leverage = seen.length(i) > 0 ? leverage : spread.row_leverages.back();
    }
    for (const Index i : fit.loose_rows) {
      fit.spread.row_leverages[i] = infinity;
    }
  }
  return fit;
}

std::vector<Index> Completion::top(Index count, const std::optional<Operator<double>>& exclude,
                                   Index least_count) const {
  using namespace detail;
  check_parts(*this);
  const Index m = left.rows();
  const Index n = right.rows();
  if (count < 1 || count > n) {
    refuse("the count is ", count, ". For ", n, " columns, choose it from 1 to ", n, ".");
  }
  if (exclude && (exclude->rows() != m || exclude->cols() != n)) {
    refuse("the entries to leave out are ", exclude->rows(), " x ", exclude->cols(),
           ", but the fit is ", m, " x ", n, ". Give both the same shape.");
  }
  if (least_count < 0 || (least_count > 0 && !exclude)) {
    refuse("the least count is ", least_count,
           ". Choose zero or more, and pass the entries to count as those to leave out.");
  }
  require_memory(8 * static_cast<double>(m) * static_cast<double>(count), "the ranking",
                 "Ask for fewer columns.");
  const Observations seen = exclude ? observed_entries(*exclude, symmetric) : Observations{};
  const Index first_column = seen.lines(column_side).first;
  std::vector<double> offsets = column_offsets;
  for (const Index j :
       least_count > 0 ? thin_lines(seen, column_side, least_count - 1) : std::vector<Index>{}) {
    offsets[j] = -infinity;
  }
  constexpr Index batch = 4;
  const Cpu cpu;
  const int parts = cpu.parts_for(m * n);
  std::vector<Index> best(m * count, unseen);
  run_parts(parts, [&](int part) {
    Matrix<double> scores(n, batch);
    Matrix<double> factors(left.cols(), batch);
    std::vector<Index> heap;
    for_each_chunk(share(m, part, parts), batch, [&](Range rows) {
      for (Index i = 0; i < rows.size(); ++i) {
        std::ranges::copy(offsets, &scores(0, i));
        for (Index s = 0; s < left.cols(); ++s) {
          factors(s, i) = left(rows.first + i, s);
        }
      }
      cpu.kernels<double>().updates(
          {{right.data(), n}, right.cols(), n, rows.size(), {}, {scores.data(), n}},
          {factors.data(), factors.rows()});
      for (Index i = rows.first; i < rows.last; ++i) {
        double* score = &scores(0, i - rows.first);
        for (Index p = exclude ? seen.offsets[i] : 0; exclude && p < seen.offsets[i + 1]; ++p) {
          score[seen.indices[p] - first_column] = -infinity;
        }
        const auto is_better = [&](Index a, Index b) {
          return score[a] > score[b] || (score[a] == score[b] && a < b);
        };
        heap.clear();
        double worst = -infinity;
        for (Index j = 0; j < n; ++j) {
          if (score[j] > worst) {
            heap.push_back(j);
            std::ranges::push_heap(heap, is_better);
            if (std::ssize(heap) > count) {
              std::ranges::pop_heap(heap, is_better);
              heap.pop_back();
              worst = score[heap.front()];
            }
          }
        }
        std::ranges::sort(heap, is_better);
        std::ranges::copy(heap, &best[i * count]);
      }
    });
  });
  return best;
}

}  // namespace eigenscape
