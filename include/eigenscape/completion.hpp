// A low-rank matrix from some of its entries.
#pragma once

#include <span>

#include "eigenscape/fit.hpp"

namespace eigenscape {

struct CompletionOptions {
  /// Whether (i, j) and (j, i) are one entry. Default: if the matrix is square, and either one
  /// triangle is empty or some entries are seen from both sides and all of those agree.
  std::optional<bool> symmetric = {};
  /// Whether a regularised fit has a mean, and an offset for each row and column.
  bool offsets = true;
  /// The penalty on the factors' squared norms, in the entries' units. 0 asks for an exact fit.
  /// Default: an exact fit if there is one, and otherwise the ridge that validation favours.
  std::optional<double> ridge = {};
};

/// One step in the search for the rank.
struct RankTrial {
  Index rank = 0;
  double misfit = 0;
  std::optional<double> validation_error;
};

/// How far a new observation of entry (i, j) may lie from its prediction, at 95%:
/// rows[i] · √(1 + row_leverages[i] + column_leverages[j]), times any scale of the column.
/// Each list ends with a value for a line that the fit has not seen. All are empty if unknown.
struct Spread {
  std::vector<double> rows;
  std::vector<double> row_leverages;
  std::vector<double> column_leverages;
};

struct Intervals {
  std::vector<double> lower;
  std::vector<double> upper;
};

/// Entry (i, j) is mean + row_offsets[i] + column_offsets[j] + (left · rightᵀ)(i, j).
struct Completion : LowRank<double> {
  double mean = 0;
  std::vector<double> row_offsets;
  std::vector<double> column_offsets;
  double ridge = 0;
  /// The penalty on a row's offset, for `fold_in`. Absent if the fit has no offsets.
  std::optional<double> offset_ridge;
  /// The RMS error on entries that were held out while the ridge was chosen.
  std::optional<double> validation_error;
  std::vector<Index> thin_rows;  ///< Those with no more entries than the rank.
  std::vector<Index> thin_columns;
  bool symmetric = false;  ///< Whether (i, j) and (j, i) were taken as one entry.
  /// Empty unless the columns are in mixed units. Then the ridge is that of the columns divided by
  /// these, and `right` is as `LowRank` promises only after the same division.
  std::vector<double> column_scales = {};
  /// Those that an exact fit leaves open.
  std::vector<Index> loose_rows = {};
  std::vector<Index> loose_columns = {};
  Spread spread = {};
  std::vector<RankTrial> ranks = {};  ///< Those that were tried, if the data chose the rank.

  /// The index of a row or column that the fit has not seen: it gets the average factor and no
  /// offset, as one without entries does.
  static constexpr Index unseen = -1;

  /// @throws InvalidArgument if the lists differ in length or an index is out of range.
  [[nodiscard]] std::vector<double> predict(std::span<const Index> rows,
                                            std::span<const Index> cols) const;

  /// For a new observation of each entry, at 95%. Infinite where an exact fit leaves it open.
  /// @throws InvalidArgument as `predict` does, or if the fit has no `spread`.
  [[nodiscard]] Intervals interval(std::span<const Index> rows, std::span<const Index> cols) const;

  /// The completion of new rows, with the columns' factors and offsets held fixed.
  [[nodiscard]] Completion fold_in(const Operator<double>& observed) const;

  /// For each row in turn, its `count` columns of the highest prediction, best first, leaving out
  /// those that `exclude` has entries in. `unseen` fills up a row that has too few. A column
  /// with fewer than `least_count` entries in `exclude` is left out for every row.
  [[nodiscard]] std::vector<Index> top(Index count,
                                       const std::optional<Operator<double>>& exclude = {},
                                       Index least_count = 0) const;
};

/// `observed` is sparse, where a stored zero is an observation, or dense with NaN for each hole.
/// Repeated entries are averaged. The warm start of an m × n matrix Y is that of [0 Y; Yᵀ 0].
/// A stalled refinement or a spent budget is no error: `ok()` is then false.
/// @throws InvalidArgument unless the entries are finite, not all zero, and can hold the rank.
[[nodiscard]] Fit<double, Completion> matrix_completion(const Operator<double>& observed,
                                                        std::optional<Index> rank,
                                                        const FitOptions& options = {},
                                                        const CompletionOptions& model = {});

}  // namespace eigenscape
