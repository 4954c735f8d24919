#include "eigenscape/completion.hpp"

#include "backend/host.hpp"
#include "core/text.hpp"
#include "estimate/confirm.hpp"
#include "estimate/low_rank.hpp"
#include "estimate/measurements.hpp"
#include "estimate/pipeline.hpp"
#include "models/completion/entries.hpp"
#include "models/completion/prediction.hpp"
#include "models/completion/surrogate.hpp"

namespace eigenscape {
namespace detail {
namespace {

/// Validation holds out a tenth of the entries, but has no use for more than this many.
constexpr double most_held_out = 1e5;
constexpr Index fewest_to_validate = 30;

void check_observations(const Observations& seen, const CompletionOptions& model) {
  if (model.ridge && !(*model.ridge >= 0 && std::isfinite(*model.ridge))) {
    refuse("the ridge is ", *model.ridge, ". Choose a finite one of zero or more.");
  }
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

class CompletionFit {
 public:
  CompletionFit(const Operator<double>& observed, std::optional<Index> rank,
                const FitOptions& options, const CompletionOptions& model)
      : pipeline_(options),
        model_(model),
        rank_(rank),
        seen_(observed_entries(observed, model.symmetric)) {
    check_observations(seen_, model);
    const auto count = static_cast<double>(seen_.count);
    exact_rank_ = check_rank(
        rank, std::min(seen_.height, seen_.width), count, [&](Index r) { return unknowns(r); },
        options.refine && model.ridge == 0.0);
    highest_rank_ = std::min(longest(seen_, row_side), longest(seen_, column_side));
    if (options.refine && rank && *rank > highest_rank_) {
      refuse("the rank is ", *rank, ", but no ",
             longest(seen_, row_side) == highest_rank_ ? "row" : "column", " has more than ",
             highest_rank_, " entries. Choose a rank of at most ", highest_rank_, ".");
    }
    may_be_exact_ = unknowns(rank.value_or(1)) < count;
    if (seen_.repeats > 0) {
      pipeline_.notice(text("averaged ", seen_.repeats, " repeated entries with their others"));
    }
    if (seen_.is_symmetric && !model.symmetric) {
      pipeline_.notice("took the matrix to be symmetric");
    }
  }

  Fit<double, Completion> run() {
    const bool is_exact = model_.ridge == 0.0;
    if (!pipeline_.options().refine) {
      RidgePath path = begin(exact_rank_);
      return finish(path, path.outcome(Ending::stationary, infinity));
    }
    if (is_exact || (!model_.ridge && may_be_exact_)) {
      RidgePath path = begin(exact_rank_);
      Refinement found = path.fade_away(is_exact);
      if (found.ending == Ending::stationary &&
          static_cast<double>(seen_.count) < ample_data * unknowns(als_->rank())) {
        found.reject(
            "no exact fit was found, and the entries are too few to go without a ridge. Leave the "
            "ridge out");
      }
      if (is_exact || found.misfit <= std::max(exact_misfit<double>, pipeline_.tol()) ||
          found.ending == Ending::interrupted) {
        return finish(path, found);
      }
    }
    return regularise();
  }

 private:
  [[nodiscard]] double unknowns(Index rank) const {
    return unknowns_of_rank<double>(rank, seen_.height, seen_.width, seen_.is_symmetric);
  }

  [[nodiscard]] const Baseline* baseline() const { return baseline_ ? &*baseline_ : nullptr; }

  void test_rigidity(RidgePath& path, Refinement& found) {
    if (!pipeline_.options().certify || !pipeline_.options().refine || !found.is_exact<double>()) {
      return;
    }
    found.is_determined = path.is_rigid(pipeline_.options().seed);
    found.iterations = path.outcome(found.ending, 0).iterations;
    if (pipeline_.budget().has_ended()) {
      found.ending = Ending::interrupted;
    } else if (!found.is_determined) {
      pipeline_.notice("other matrices of this rank fit as well; the rank may be too high");
    }
  }

  /// Starts the factors at X|θ|^½.
  RidgePath begin(Index most) {
    surrogate_.reset();
    surrogate_ =
        std::make_unique<CompletionSurrogate>(seen_, baseline(), pipeline_.options().surrogate);
    Eigenpairs<double>& pairs = pipeline_.warm_start(*surrogate_, rank_, most);
    surrogate_->settle(pairs);
    const Index rank = pairs.vectors.cols();
    const double top =
        std::max({pairs.values.front(), -pairs.values.back(), 1e-8 * seen_.unit}) / seen_.unit;
    als_ = std::make_unique<Als>(seen_, rank,
                                 baseline_ ? std::optional(baseline_->mean) : std::nullopt);
    for (const Side side : {row_side, column_side}) {
      const Range lines = seen_.lines(side);
      for (Index j = 0; j < rank; ++j) {
        const double size = std::max(std::abs(pairs.values[j]) / seen_.unit, 1e-4 * top);
        const double length = std::sqrt(seen_.is_symmetric ? size : 2 * size);
        for (Index i = 0; i < lines.size(); ++i) {
          als_->factor(side)(i, j) = length * pairs.vectors(lines.first + i, j);
        }
      }
      for (Index i = 0; baseline_ && i < lines.size(); ++i) {
        als_->offsets(side)(i, 0) = baseline_->offsets[side][i];
      }
    }
    return {*als_, top * seen_.share_seen(), baseline(), pipeline_.tol(), pipeline_.budget()};
  }

  Fit<double, Completion> regularise() {
    if (!model_.ridge) {
      if (seen_.count < fewest_to_validate) {
        refuse(may_be_exact_ ? "no matrix of that rank was found to fit the entries exactly"
                             : "the entries do not outnumber the unknowns of that rank",
               ", and choosing a ridge takes ", fewest_to_validate, " of them, not ", seen_.count,
               ". Give the ridge, or supply more entries.");
      }
      seen_.hold_out(std::min(0.1, most_held_out / static_cast<double>(seen_.count)),
                     pipeline_.options().seed);
    }
    if (model_.offsets) {
      baseline_ = Baseline::of(seen_);
    }
    RidgePath path = begin(std::min(highest_rank_, std::min(seen_.height, seen_.width) / 2));
    return finish(path, model_.ridge ? path.fit_at(*model_.ridge / seen_.unit) : path.validate());
  }

  /// The two sides of a symmetric fit agree only as far as it has converged.
  void symmetrise() {
    als_->centre();
    const LowRank<double> M =
        balanced<double>(als_->factor(row_side), als_->factor(column_side), 1, true);
    copy_rows<double>(als_->factor(row_side), M.left);
    copy_rows<double>(als_->factor(column_side), M.right);
    for (Index i = 0; i < seen_.height; ++i) {
      double& one = als_->offsets(row_side)(i, 0);
      double& other = als_->offsets(column_side)(i, 0);
      one = other = (one + other) / 2;
    }
  }

  Fit<double, Completion> finish(RidgePath& path, Refinement found) {
    test_rigidity(path, found);
    if (seen_.is_symmetric) {
      symmetrise();
      found.misfit = path.outcome(found.ending, infinity).misfit;
      if (found.ending == Ending::target &&
          found.misfit > std::max(exact_misfit<double>, 10 * pipeline_.tol())) {
        found.reject(
            "the exact fit is not symmetric. Turn that option off, or supply more entries");
      }
    }
    for (const Side side : {row_side, column_side}) {
      fill_empty_lines(seen_, side, als_->factor(side));
    }
    Completion fit;
    static_cast<LowRank<double>&>(fit) = balanced<double>(
        als_->factor(row_side), als_->factor(column_side), seen_.unit, seen_.is_symmetric);
    fit.symmetric = seen_.is_symmetric;
    fit.row_offsets = offsets_of(*als_, row_side, seen_.unit);
    fit.column_offsets = offsets_of(*als_, column_side, seen_.unit);
    fit.ridge = pipeline_.options().refine ? path.ridges().factors * seen_.unit : 0;
    if (baseline_) {
      fit.mean = baseline_->mean * seen_.unit;
      fit.offset_ridge = path.ridges().offsets[row_side];
    }
    if (const double error = path.validation_error(); std::isfinite(error)) {
      fit.validation_error = error * seen_.unit;
      pipeline_.notice(text("validation chose the ridge ", digits(fit.ridge, 3),
                            ", with an RMS error of ", digits(error * seen_.unit, 3),
                            " on held-out entries"));
    }
    found.is_determined = report_gaps(fit) && found.is_determined;
    // Of a noiseless matrix, only the choice of entries is random, and less so the more are seen.
    const bool is_noiseless = model_.ridge == 0.0 || found.misfit <= exact_misfit<double>;
    return pipeline_.finish(
        *surrogate_, std::move(fit), found,
        is_noiseless && unknowns(als_->rank()) < static_cast<double>(seen_.count)
            ? std::sqrt(1 - seen_.share_seen())
            : 1);
  }

  /// Returns whether an exact fit would be the only one.
  bool report_gaps(Completion& fit) {
    const Index rank = als_->rank();
    fit.thin_rows = thin_lines(seen_, row_side, rank);
    fit.thin_columns = thin_lines(seen_, column_side, rank);
    if (!fit.thin_rows.empty() || !fit.thin_columns.empty()) {
      pipeline_.notice(text(fit.thin_rows.size(), " of the rows and ", fit.thin_columns.size(),
                            " of the columns have no more entries than the rank, ", rank));
    }
    const Index groups = seen_.groups();
    if (groups > 1) {
      pipeline_.notice(text("the entries fall into ", groups,
                            " groups that share no row or column; predictions across them are "
                            "guesses"));
    }
    return groups == 1 && unknowns(rank) < static_cast<double>(seen_.count) &&
           thin_lines(seen_, row_side, rank - 1).empty() &&
           thin_lines(seen_, column_side, rank - 1).empty();
  }

  Pipeline<double> pipeline_;
  const CompletionOptions& model_;
  std::optional<Index> rank_;
  Observations seen_;
  Index exact_rank_ = 0;    ///< The highest with fewer unknowns than there are entries.
  Index highest_rank_ = 0;  ///< That some row and some column has the entries for.
  bool may_be_exact_ = false;
  std::optional<Baseline> baseline_;
  std::unique_ptr<CompletionSurrogate> surrogate_;
  std::unique_ptr<Als> als_;
};

}  // namespace
}  // namespace detail

Fit<double, Completion> matrix_completion(const Operator<double>& observed,
                                          std::optional<Index> rank, const FitOptions& options,
                                          const CompletionOptions& model) {
  return detail::CompletionFit(observed, rank, options, model).run();
}

}  // namespace eigenscape
