#include <numeric>

#include "backend/host.hpp"
#include "core/text.hpp"
#include "estimate/error_bar.hpp"
#include "estimate/measurements.hpp"
#include "models/cp/search.hpp"
#include "models/cp/spread.hpp"
#include "solvers/orthonormalise.hpp"
#include "tensors/unfolding.hpp"

namespace eigenscape {
namespace detail {
namespace {

constexpr Index highest_cp_rank = 1000;
constexpr Index highest_automatic_rank = 50;

void check_cp_options(const CpOptions& model) {
  if (model.starts < 1) {
    refuse("starts is ", model.starts, ". Choose at least 1.");
  }
  check_ridge(model.ridge);
}

CpRank rank_for(const Seen& seen, std::optional<Index> rank, const CpOptions& model, FitJob& job) {
  // The fibres along the longest axis are a decomposition already.
  const double fibres = cells_of(seen.shape) / static_cast<double>(std::ranges::max(seen.shape));
  const auto highest = static_cast<Index>(std::min<double>(fibres, highest_cp_rank));
  if (rank && (*rank < 1 || *rank > highest)) {
    refuse("the rank is ", *rank, ". For this array, choose it from 1 to ", highest, ".");
  }
  Index most = rank.value_or(1);
  while (!rank && most < std::min(highest, highest_automatic_rank) &&
         cp_unknowns(seen, most + 1) < 0.9 * seen.count) {
    ++most;
  }
  CpRank chosen = rank ? CpRank{*rank} : held_out_rank(seen, most, model, job);
  // With holes, each slice has a block and its root.
  const Index each =
      chosen.rank * (30 + (seen.is_complete() ? 0 : (2 + thread_count()) * chosen.rank));
  require_memory(
      8 * static_cast<double>(each) * std::reduce(seen.shape.begin(), seen.shape.end(), 0.0),
      text("a fit of rank ", chosen.rank), "Choose a lower one.");
  return chosen;
}

/// Sets the weights and the factors, and returns the same as a point.
Vector write_components(const CpLayout& layout, Vector x, double unit, Cp& fit) {
  const Vector weights = layout.balance(x);
  Shape order(layout.rank);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](Index r) { return weights[r]; });
  std::ranges::transform(order, std::back_inserter(fit.weights),
                         [&](Index r) { return unit * weights[r]; });
  fit.factors = layout.unpacked(x);
  Vector signs(layout.rank, 1);
  for (Index n = layout.axes() - 1; n >= 0; --n) {
    Matrix<double>& A = fit.factors[n] = select_columns(fit.factors[n], order);
    if (n == 0) {
      A = scaled_columns(A, signs);
    } else {
      const Vector own =
          make_largest_entries_positive<double>(cpu_space<double>(A.rows()), A.view());
      std::ranges::transform(signs, own, signs.begin(), std::multiplies{});
    }
  }
  x = layout.packed(fit.factors);
  for (Matrix<double>& A : fit.factors) {
    for (Index r = 0; r < layout.rank; ++r) {
      const double length = column_norm(A, r);
      std::for_each_n(&A(0, r), A.rows(),
                      [&](double& a) { a = length > 0 ? a / length : 1 / std::sqrt(A.rows()); });
    }
  }
  return x;
}

/// Kruskal's condition, for factors in general position. It rules out a distant rival.
bool is_identifiable(const Seen& seen, Index rank) {
  const Shape ranks = cp_ranks(seen.shape, rank);
  return rank == 1 || std::reduce(ranks.begin(), ranks.end()) >= 2 * rank + seen.axes() - 1;
}

/// Returns whether the components are known to be the only ones nearby.
bool judge_components(CpCost& cost, const Vector& x, bool is_nonnegative, FitJob& job,
                      Refinement& found, Cp& fit) {
  const FitOptions& options = job.options();
  bool is_unique = false;
  try {
    if (options.refine && options.certify && found.has_settled()) {
      is_unique = is_rigid(cost, x, options.seed);
      const bool is_bounded = is_nonnegative && std::ranges::count(x, 0.0) > 0;
      if (!is_unique && !(is_bounded && is_rigid(cost, x, options.seed, Moving::positive)) &&
          !(fit.ridge > 0 && is_rigid(cost, x, options.seed, Moving::large))) {
        if (fit.ridge > 0 && !fit.degenerate) {
          job.notice("other components fit the data as well, so the ridge has chosen these");
        } else {
          found.reject(
              "other components fit as well. Choose a lower rank, or supply more "
              "entries");
        }
      }
    }
    if (options.error_bar) {
      fit.errors = column_errors(cost, x, options.seed);
    }
  } catch (const Interruption&) {
    if (options.error_bar) {
      job.notice(no_error_bar);
    }
  }
  return is_unique;
}

}  // namespace
}  // namespace detail

Cp cp(const Tensor& X, std::optional<Index> rank, const FitOptions& options,
      const CpOptions& model) {
  using namespace detail;
  FitJob job(options);
  check_cp_options(model);
  const Seen seen = Seen::of(X, job);
  CpRank chosen = rank_for(seen, rank, model, job);
  CpCost cost(seen, chosen.rank, job.budget());
  const CpLayout& layout = cost.layout;
  const bool is_filled = seen.note_thin_slices(Shape(seen.axes(), layout.rank), job);
  Cp fit;
  CpFound found;
  try {
    spectral_bases(seen, cp_ranks(seen.shape, layout.rank), job, fit);
    found = best_cp(cost, bases_of(fit), model, options);
  } catch (const Interruption&) {
    found.refinement.method = "spectral";
  }
  if (job.budget().has_ended() && chosen.trial.refinement.misfit < found.refinement.misfit) {
    found = std::move(chosen.trial);
  }
  found.x.resize(layout.size());
  const Vector x = write_components(layout, std::move(found.x), seen.unit, fit);
  fit.ridge = found.ridge;
  fit.degenerate = found.is_degenerate;
  fit.agreeing = found.agreeing;
  Refinement& ended = found.refinement;
  Vector gradient;
  ended.misfit = std::sqrt(cost.evaluate_anyway(x, gradient) / seen.squares);
  if (options.refine && ended.misfit > 1 - 1e-9) {
    ended.reject(text("nothing is fitted. Check the data's sign, and ",
                      model.nonnegative ? "allow negative factors" : "lower the ridge"));
  } else if (fit.degenerate && fit.ridge == 0) {
    ended.reject(
        "no best fit exists: components grow or drift without end. Allow a ridge, or lower the "
        "rank");
  } else if (fit.degenerate) {
    job.notice(text("without a ridge no best fit exists, as components grow or drift. That of ",
                    fit.ridge, " holds them, but a lower rank",
                    model.nonnegative ? "" : " or nonnegative factors", " may mean more"));
  }
  if (found.agreeing == 1 && found.tried > 1 && !ended.is_exact<double>() &&
      ended.ending != Ending::rejected) {
    job.notice(text("only one of ", found.tried,
                    " starts has reached this fit, so more may find a better"));
  }
  constexpr double negligible = 1e-8;
  const Index lost = std::ranges::count_if(
      fit.weights, [&](double w) { return w <= negligible * fit.weights[0]; });
  if (lost > 0 && !job.budget().has_ended()) {
    job.notice(text(counted(lost, "component"), " came out as zero"));
  }
  const bool is_unique = judge_components(cost, x, model.nonnegative, job, ended, fit);
  fit.report = job.conclude(ended, misfit_in_words(ended, fit.lower_bound));
  fit.report.recovered = fit.ok() && ended.is_exact<double>() && is_unique && is_filled &&
                         is_identifiable(seen, layout.rank);
  return fit;
}

std::vector<double> Cp::predict(MatrixRef<Index> indices) const {
  using namespace detail;
  check_places(indices, shape_of_fit(*this));
  Vector values(indices.rows);
  for_rows(Cpu{}, indices.rows, std::ssize(weights) * indices.cols, [&](Range rows) {
    for (Index r = 0; r < std::ssize(weights); ++r) {
      for (Index at = rows.first; at < rows.last; ++at) {
        double product = weights[r];
        for (Index n = 0; n < indices.cols; ++n) {
          product *= factors[n](indices(at, n), r);
        }
        values[at] += product;
      }
    }
  });
  return values;
}

std::vector<double> Cp::toarray() const {
  using namespace detail;
  const Shape shape = shape_of_fit(*this);
  require_memory(8 * cells_of(shape), "the whole array", "Use predict, or the factors.");
  Vector all(std::llround(cells_of(shape)));
  const Index length = shape.back();
  const Index rank = std::ssize(weights);
  for_rows(Cpu{}, std::ssize(all) / length, length * rank, [&](Range fibres) {
    Matrix<double> Z(rank, fibres.size());
    for (Index j = 0; j < fibres.size(); ++j) {
      std::ranges::copy(weights, &Z(0, j));
      for (Index n = std::ssize(shape) - 2, rest = fibres.first + j; n >= 0; rest /= shape[n--]) {
        for (Index r = 0; r < rank; ++r) {
          Z(r, j) *= factors[n](rest % shape[n], r);
        }
      }
    }
    add_product({&all[fibres.first * length], length, fibres.size()}, factors.back(), Z);
  });
  return all;
}

}  // namespace eigenscape
