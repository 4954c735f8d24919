#include <numeric>

#include "backend/host.hpp"
#include "core/text.hpp"
#include "models/tucker/holes.hpp"
#include "tensors/unfolding.hpp"

namespace eigenscape {
namespace detail {
namespace {

/// Below this, the difference of the data's and the core's squares has too few digits.
constexpr double least_difference = 1e-7;

void check_tucker_ranks(const Seen& seen, const Shape& ranks) {
  if (ranks.size() != seen.shape.size() ||
      !std::ranges::equal(ranks, seen.shape, [](Index r, Index n) { return 1 <= r && r <= n; })) {
    refuse("the ranks are ", ranks.empty() ? "missing" : shape_in_words(ranks),
           ", but the array is ", shape_in_words(seen.shape),
           ". Give each axis a rank from 1 to its length.");
  }
  double unknowns = cells_of(ranks);
  for (Index n = 0; n < seen.axes(); ++n) {
    const Index filled = seen.shape[n] - std::ranges::count(seen.slice_counts[n], 0.0);
    unknowns += static_cast<double>(ranks[n] * (filled - ranks[n]));
    if (ranks[n] > filled) {
      refuse("axis ", n, " has entries in only ", counted(filled, "slice"),
             ". Choose its rank up to that.");
    }
  }
  if (!seen.is_complete() && unknowns >= seen.count) {
    refuse("these ranks have ", digits(unknowns, 15), " unknowns, too many to fill holes from ",
           digits(seen.count, 15), " entries. Choose lower ones.");
  }
}

/// Higher-order orthogonal iteration (De Lathauwer, De Moor and Vandewalle 2000). A sweep reads the
/// data twice: all axes but one share the projection along that one.
Refinement iterate_bases(const Seen& seen, Multilinear& model, Budget& budget) {
  constexpr double flat = 1e-5;
  constexpr double rounding = 1e-14;
  constexpr Index most_sweeps = 2000;
  const Shape order = by_compression(seen.shape, model.ranks());
  std::vector<Matrix<double>> bases = model.bases;
  const auto renewed = [&](Grid Y, Index axis) {
    for (const Index n : std::span(order).subspan(1)) {
      Y = n == axis ? Y : Y.times(n, bases[n]);
    }
    if (bases[axis].cols() < bases[axis].rows()) {
      bases[axis] = leading_along(Y, axis, bases[axis], budget).vectors;
    }
    return Y;
  };
  const auto cost_now = [&] { return 1 - Seen::whole(model.core).squares / seen.squares; };
  Refinement found{Ending::slow, 0, 0, "hooi"};
  double cost = cost_now();
  try {
    while (found.ending == Ending::slow && found.iterations < most_sweeps) {
      budget.spend(2);
      const Grid Y = seen.grid->times(order[0], bases[order[0]]);
      for (const Index n : std::span(order).subspan(1)) {
        renewed(Y, n);
      }
      const Grid last = renewed(*seen.grid, order[0]);
      model = {bases, last.times(order[0], bases[order[0]])};
      const double before = std::exchange(cost, cost_now());
      const double excess = (before - cost) / (flat * std::abs(cost) + rounding);
      budget.note_step(0, excess, false);
      ++found.iterations;
      found.ending = excess <= 1 ? Ending::stationary : Ending::slow;
    }
  } catch (const Interruption&) {
    found.ending = Ending::interrupted;
  }
  found.misfit = std::sqrt(cost > least_difference ? cost : cost_of(seen, model));
  return found;
}

Multilinear no_model(const Shape& shape, const Shape& ranks) {
  Multilinear model{{}, Grid::owning(Vector(std::llround(cells_of(ranks))), ranks)};
  for (std::size_t n = 0; n < shape.size(); ++n) {
    set_submatrix(model.bases.emplace_back(shape[n], ranks[n]), 0, 0, identity<double>(ranks[n]));
  }
  return model;
}

Refinement fit_tucker(const Seen& seen, Multilinear& model, FitJob& job, Tucker& fit) {
  try {
    spectral_bases(seen, model.ranks(), job, fit);
    model = projected(seen, bases_of(fit), job.budget());
  } catch (const Interruption&) {
    return {Ending::interrupted, 1, 0, "spectral"};
  }
  if (!job.options().refine) {
    return {Ending::stationary, std::sqrt(cost_of(seen, model))};
  }
  if (seen.is_complete()) {
    return iterate_bases(seen, model, job.budget());
  }
  return fill_holes(seen, model, job.options(), job.budget());
}

}  // namespace
}  // namespace detail

Tucker tucker(const Tensor& X, const std::vector<Index>& ranks, const FitOptions& options) {
  using namespace detail;
  FitJob job(options);
  const Seen seen = Seen::of(X, job);
  check_tucker_ranks(seen, ranks);
  const bool is_filled = seen.note_thin_slices(ranks, job);
  Tucker fit;
  require_memory(24 * cells_of(ranks), "the core", "Choose lower ranks.");
  Multilinear model = no_model(seen.shape, ranks);
  const Refinement found = fit_tucker(seen, model, job, fit);
  make_canonical(model);
  model.core.scale = seen.unit;
  fit.core = model.core.in_usual_order();
  fit.factors = std::move(model.bases);
  seen.clear_empty_slices(fit.factors);
  fit.report = job.conclude(found, misfit_in_words(found, fit.lower_bound));
  fit.report.recovered = fit.ok() && is_filled && seen.is_complete() && found.is_exact<double>();
  return fit;
}

std::vector<double> Tucker::predict(MatrixRef<Index> indices) const {
  using namespace detail;
  check_places(indices, shape_of_fit(*this));
  Vector values(indices.rows);
  const int parts = Cpu{}.parts_for(indices.rows * std::ssize(core));
  std::vector<Vector> work(parts, core);
  run_parts(parts, [&](int part) {
    const auto [first, last] = share(indices.rows, part, parts);
    for (Index at = first; at < last; ++at) {
      const double* from = core.data();
      double* to = work[part].data();
      Index size = std::ssize(core);
      for (Index n = 0; n < indices.cols; ++n, from = to) {
        const MatrixRef<double> row =
            row_range(factors[n].view(), {indices(at, n), indices(at, n) + 1});
        size /= row.cols;
        for (Index c = 0; c < row.cols; ++c) {
          for (Index p = 0; p < size; ++p) {
            to[p] = (c > 0 ? to[p] : 0) + row(0, c) * from[c * size + p];
          }
        }
      }
      values[at] = to[0];
    }
  });
  return values;
}

std::vector<double> Tucker::toarray() const {
  using namespace detail;
  require_memory(16 * cells_of(shape_of_fit(*this)), "the whole array",
                 "Use predict, or the factors.");
  Shape ranks;
  std::ranges::transform(factors, std::back_inserter(ranks), &Matrix<double>::cols);
  Grid all = Grid::owning(core, ranks);
  for (Index n = all.axes() - 1; n >= 0; --n) {
    all = all.times(n, conjugate_transpose(factors[n]));
  }
  return *all.owned;
}

}  // namespace eigenscape
