#include "eigenscape/completion.hpp"

#include "backend/host.hpp"
#include "core/text.hpp"
#include "estimate/measurements.hpp"
#include "estimate/solution_bar.hpp"
#include "models/completion/entries.hpp"
#include "models/completion/prediction.hpp"
#include "models/completion/search.hpp"
#include "models/completion/spread.hpp"
#include "models/completion/tangent.hpp"
#include "models/completion/units.hpp"

namespace eigenscape {
namespace detail {
namespace {

void check_observations(const Observations& seen, const CompletionOptions& model) {
  check_ridge(model.ridge);
  if (std::ranges::all_of(seen.values, [](double value) { return value == 0; })) {
    refuse(seen.count == 0 ? "no entry is observed" : "all observed entries are zero",
           ", so there is nothing to complete. Check the data.");
  }
}

Index longest(const Observations& seen, Side side) {
  Index most = 0;
  for (Index line = seen.lines(side).first; line < seen.lines(side).last; ++line) {
    most = std::max(most, seen.length(line));
  }
  return most;
}

/// Such as "5 rows (4, 7, 9, ...)".
std::string some_of(const std::vector<Index>& lines, std::string_view noun) {
  constexpr std::size_t most_named = 3;
  std::string names;
  for (std::size_t i = 0; i < std::min(most_named, lines.size()); ++i) {
    names += text(i > 0 ? ", " : " (", lines[i]);
  }
  return text(counted(lines.size(), noun), names, lines.size() > most_named ? ", ..." : "",
              lines.empty() ? "" : ")");
}

class CompletionFit {
 public:
  CompletionFit(const Operator<double>& observed, std::optional<Index> rank,
                const FitOptions& options, const CompletionOptions& model)
      : pipeline_(options),
        model_(model),
        observed_(observed),
        seen_(observed_entries(observed, model.symmetric)) {
    check_observations(seen_, model);
    const auto unknowns = [&](Index r) {
      return unknowns_of_rank<double>(r, seen_.height, seen_.width, seen_.is_symmetric);
    };
    ranks_ = {
        rank,
        check_rank(rank, std::min(seen_.height, seen_.width), static_cast<double>(seen_.count),
                   unknowns, options.refine && model.ridge == 0.0),
        std::min(longest(seen_, row_side), longest(seen_, column_side))};
    if (options.refine && rank && *rank > ranks_.highest) {
      refuse("the rank is ", *rank, ", but no ",
             longest(seen_, row_side) == ranks_.highest ? "row" : "column", " has more than ",
             ranks_.highest, " entries. Choose a rank of at most ", ranks_.highest, ".");
    }
    if (seen_.repeats > 0) {
      pipeline_.notice(text("averaged ", seen_.repeats, " repeated entries with their others"));
    }
    if (seen_.is_symmetric && !model.symmetric) {
      pipeline_.notice("took the matrix to be symmetric");
    }
  }

  Fit<double, Completion> run() {
    // A ridge that is given is in the entries' own units.
    const bool may_adapt =
        pipeline_.options().refine && !seen_.is_symmetric && model_.ridge.value_or(0) == 0;
    const std::vector<double> scales = may_adapt ? column_scales_of(seen_) : std::vector<double>{};
    // Beside means this much larger than the spread, the rest is hard to fit; beside the second
    // ratio it would pass for rounding. But centring costs an exact fit one more component.
    constexpr double large_offsets = 20;
    constexpr double blinding_offsets = 1e3;
    const double offsets = may_adapt && model_.offsets ? offset_ratio(seen_, scales) : 1;
    if (offsets <= blinding_offsets) {
      search_in_best_units(scales, false);
    }
    if (offsets > large_offsets && !(search_ && fit_.is_settled())) {
      search_in_best_units(scales, true);
    }
    return finish();
  }

 private:
  /// Scaling columns of one unit would magnify their noise, so the errors have the last word.
  void search_in_best_units(const std::vector<double>& scales, bool centres) {
    const std::vector<double> none;
    const bool is_scaled_first = !scales.empty() && are_plainly_mixed(scales);
    const double first_error = search(is_scaled_first ? scales : none, centres);
    if (scales.empty() || fit_.is_settled()) {
      return;
    }
    constexpr double clearly = 4;
    const double ratio = unevenness_ratio(*fit_.als, scales, is_scaled_first);
    const bool is_in_doubt = fit_.found.ending == Ending::rejected || fit_.loose ||
                             (is_scaled_first ? ratio : 1 / ratio) < clearly;
    if (!is_in_doubt) {
      return;
    }
    const double second_error = search(is_scaled_first ? none : scales, centres);
    if (second_error > first_error && !fit_.is_settled()) {
      search(is_scaled_first ? scales : none, centres);
    }
  }

  /// With the columns divided by these scales, if any. Returns the mean log of the held-out errors.
  double search(const std::vector<double>& scales, bool centres) {
    fit_ = {};
    if (!scales_.empty() || !centres_.empty()) {
      seen_ = observed_entries(observed_, false);
    }
    centres_ = centres ? centre_columns(seen_) : std::vector<double>{};
    if (scales_ = scales; !scales.empty()) {
      divide_columns(seen_, scales);
    }
    search_ = std::make_unique<CompletionSearch>(seen_, model_, ranks_,
                                                 Adaptation{!scales.empty(), centres}, pipeline_);
    fit_ = search_->run();
    return fit_.log_error + (scales.empty() ? 0 : mean_log_scale(seen_, scales));
  }

  /// The two sides of a symmetric fit agree only as far as it has converged.
  void symmetrise() {
    Als& als = *fit_.als;
    als.centre();
    const LowRank<double> M =
        balanced<double>(als.factor(row_side), als.factor(column_side), 1, true);
    copy_rows<double>(als.factor(row_side), M.left);
    copy_rows<double>(als.factor(column_side), M.right);
    for (Index i = 0; i < seen_.height; ++i) {
      double& one = als.offsets(row_side)(i, 0);
      double& other = als.offsets(column_side)(i, 0);
      one = other = (one + other) / 2;
    }
    Refinement& found = fit_.found;
    const bool was_exact = found.is_exact<double>() || found.ending == Ending::target;
    const double before =
        std::exchange(found.misfit, fit_.path->outcome(found.ending, infinity).misfit);
    constexpr double far_worse = 2;
    if (was_exact && found.misfit > std::max(exact_misfit<double>, 10 * pipeline_.tol())) {
      found.reject("the exact fit is not symmetric. Turn that option off, or supply more entries");
    } else if (!was_exact && found.ending == Ending::stationary && pipeline_.options().refine &&
               found.misfit > far_worse * before) {
      found.reject("the best fit is not symmetric. Turn that option off, or supply more entries");
    }
  }

  double bound(bool is_noiseless) {
    Budget& budget = pipeline_.budget();
    const auto tangent_with = [&](const std::optional<Ridges>& ridges) {
      return EntryTangent(search_->pattern(), *fit_.als, ridges, budget);
    };
    if (search_->groups() > 1 || (ranks_.given && !fit_.found.is_exact<double>() &&
                                  !pipeline_.leaves_only_noise(tangent_with(std::nullopt)))) {
      return infinity;
    }
    EntryTangent tangent =
        tangent_with(is_noiseless ? std::nullopt : std::optional(fit_.path->ridges()));
    tangent.column_scales = scales_;
    constexpr Allowance allowance{1.07};  // Lines with few entries need this much.
    const double found = solution_bound(tangent, allowance, pipeline_.options().seed, budget);
    // Blocks that are this uncertain may be mirrored against each other, which no tangent shows.
    constexpr double most_in_blocks = 0.2;
    return found > most_in_blocks && search_->is_in_blocks() ? infinity : found;
  }

  Fit<double, Completion> finish() {
    if (seen_.is_symmetric) {
      symmetrise();
    }
    search_->test_for_strain(fit_);
    Completion solution = as_solution();
    solution.ranks = search_->trials();
    report_gaps(solution);
    // Of a noiseless matrix, only the choice of entries is random, and less so the more are seen.
    const bool is_noiseless = model_.ridge == 0.0 || fit_.found.misfit <= exact_misfit<double>;
    return pipeline_.finish(
        search_->surrogate(), std::move(solution), fit_.found, [&] { return bound(is_noiseless); },
        is_noiseless && search_->plenty(fit_.rank()) > 1 ? std::sqrt(1 - seen_.share_seen()) : 1);
  }

  Completion as_solution() {
    Als& als = *fit_.als;
    const bool is_refined = pipeline_.options().refine;
    const Ridges ridges = fit_.path->ridges();
    Completion solution;
    if (is_refined) {
      solution.spread = fit_.spread ? *fit_.spread : spread_of(als, ridges);
      for (double& width : solution.spread.rows) {
        width *= seen_.unit;
      }
    }
    for (const Side side : {row_side, column_side}) {
      fill_empty_lines(seen_, side, als.factor(side));
    }
    static_cast<LowRank<double>&>(solution) = balanced<double>(
        als.factor(row_side), als.factor(column_side), seen_.unit, seen_.is_symmetric);
    solution.symmetric = seen_.is_symmetric;
    solution.row_offsets = offsets_of(als, row_side, seen_.unit);
    solution.column_offsets = offsets_of(als, column_side, seen_.unit);
    solution.ridge = is_refined ? ridges.factors * seen_.unit : 0;
    if (const std::optional<double> mean = als.mean()) {
      solution.mean = *mean * seen_.unit;
      solution.offset_ridge = ridges.offsets[row_side];
    }
    if (const double error = fit_.path->validation_error(); std::isfinite(error)) {
      solution.validation_error = error * seen_.unit;
      pipeline_.notice(text(model_.ridge ? "kept" : "validation chose", " the ridge ",
                            digits(solution.ridge, 3), ", with an RMS error of ",
                            digits(error * seen_.unit, 3), " on held-out entries"));
    }
    if (!scales_.empty()) {
      restore_units(solution, fit_.found.is_exact<double>());
    }
    for (std::size_t j = 0; j < centres_.size(); ++j) {
      solution.column_offsets[j] += centres_[j];
    }
    return solution;
  }

  void restore_units(Completion& solution, bool is_exact) {
    cpu_backend<double>()->scale_rows(solution.right.view(), scales_);
    for (Index j = 0; j < seen_.width; ++j) {
      solution.column_offsets[j] = scales_[j] * (solution.mean + solution.column_offsets[j]);
    }
    solution.mean = 0;
    solution.offset_ridge.reset();
    std::ranges::fill(solution.row_offsets, 0);
    solution.column_scales = scales_;
    if (!is_exact) {
      const auto [least, most] = std::ranges::minmax(scales_);
      pipeline_.notice(text("the columns' spreads differ by a factor of ", digits(most / least, 3),
                            ", so each was scaled, and the errors above are of a typical one"));
    }
  }

  void report_gaps(Completion& solution) {
    solution.thin_rows = thin_lines(seen_, row_side, fit_.rank());
    solution.thin_columns = thin_lines(seen_, column_side, fit_.rank());
    if (!solution.thin_rows.empty() || !solution.thin_columns.empty()) {
      pipeline_.notice(
          text(solution.thin_rows.size(), " of the rows and ", solution.thin_columns.size(),
               " of the columns have no more entries than the rank, ", fit_.rank(),
               solution.ridge > 0 ? ", so the ridge draws them towards the average" : ""));
    }
    if (const Index groups = search_->groups(); groups > 1) {
      pipeline_.notice(text("the entries fall into ", groups,
                            " groups that share no row or column; predictions across them are "
                            "guesses"));
    }
    fit_.found.is_determined = fit_.loose && fit_.loose->is_unique();
    if (fit_.found.is_determined && fit_.is_rank_too_high) {
      fit_.found.is_determined = false;
      pipeline_.notice("a lower rank fits exactly too, and only that can be unique. Ask for it");
      return;
    }
    if (!fit_.loose || fit_.found.is_determined || fit_.found.ending == Ending::interrupted ||
        (!fit_.found.is_exact<double>() && !fit_.loose->has_loose_block)) {
      return;
    }
    const auto& [rows, columns] = fit_.loose->lines;
    solution.loose_rows = rows;
    solution.loose_columns = columns;
    const bool is_named = !rows.empty() || !columns.empty();
    for (const Index i : rows) {
      solution.spread.row_leverages[i] = infinity;
    }
    for (const Index j : columns) {
      solution.spread.column_leverages[j] = infinity;
    }
    if (!is_named) {
      std::ranges::fill(solution.spread.row_leverages, infinity);
    }
    const std::string named = text("the entries do not tie ", some_of(rows, "row"), " and ",
                                   some_of(columns, "column"), " to the rest (indices from 0)");
    if (fit_.loose->is_rest_unique || fit_.found.ending == Ending::rejected) {
      pipeline_.notice(named);
    } else {
      fit_.found.reject(is_named
                            ? named + ". Supply entries between them and the rest, or a lower rank"
                            : "other matrices of this rank fit as well. Supply more entries, "
                              "or a lower rank");
    }
  }

  Pipeline<double> pipeline_;
  const CompletionOptions& model_;
  const Operator<double>& observed_;
  Observations seen_;
  RankLimits ranks_;
  std::vector<double> scales_;   ///< That the columns have been divided by, if any.
  std::vector<double> centres_;  ///< That were subtracted before, if any.
  std::unique_ptr<CompletionSearch> search_;
  Candidate fit_;
};

}  // namespace
}  // namespace detail

Fit<double, Completion> matrix_completion(const Operator<double>& observed,
                                          std::optional<Index> rank, const FitOptions& options,
                                          const CompletionOptions& model) {
  return detail::CompletionFit(observed, rank, options, model).run();
}

}  // namespace eigenscape
